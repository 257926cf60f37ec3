package safefs

import (
	"io/fs"
	"os"
	"syscall"
)

// MayHaveHardLinks reports whether file may have more than one name.
func MayHaveHardLinks(file *os.File) bool {
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info) != nil || info.NumberOfLinks > 1
}

// copyOwner does nothing, because a new file inherits its access control list from its directory.
func copyOwner(*os.File, fs.FileInfo) {}
