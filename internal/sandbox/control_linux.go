//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// controlSocket is the server's end of the socket to a supervisor.
// It does not use package net, because that import would delay the start of the PDF worker.
type controlSocket struct {
	*os.File
	conn syscall.RawConn
}

// createControlSocket returns the server's end and the supervisor's end of a new socket pair.
func createControlSocket() (controlSocket, *os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return controlSocket{}, nil, err
	}
	_ = unix.SetNonblock(pair[0], true) // This cannot fail for a new descriptor. A read then waits without occupying a thread.
	parentEnd, childEnd := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	conn, err := parentEnd.SyscallConn()
	if err != nil {
		return controlSocket{}, nil, errors.Join(err, parentEnd.Close(), childEnd.Close())
	}
	return controlSocket{parentEnd, conn}, childEnd, nil
}

// receiveMessage waits for a message, and reads it into data and ancillary. After an error, both results are 0.
func (s controlSocket) receiveMessage(data, ancillary []byte) (ancillarySize, flags int) {
	_ = s.conn.Read(func(fd uintptr) (isDone bool) {
		var err error
		_, ancillarySize, flags, _, err = unix.Recvmsg(int(fd), data, ancillary, unix.MSG_CMSG_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN) // A non-blocking call never fails with EINTR.
	})
	return ancillarySize, flags
}

// closeWrite makes the supervisor read EOF. It has no effect after Close.
func (s controlSocket) closeWrite() {
	_ = s.conn.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) })
}
