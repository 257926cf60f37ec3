//go:build unix

// Package faulttest injects transient errors into the test process.
package faulttest

import (
	"os"
	"syscall"
	"testing"
)

// LimitDescriptors calls fn while the process can open only freeCount more files.
// The limit applies to the whole process, so no other test may run in parallel.
func LimitDescriptors(tb testing.TB, freeCount int, fn func()) {
	tb.Helper()
	var original syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &original)
	if err != nil {
		tb.Fatal(err)
	}
	setLimit := func(limit syscall.Rlimit) {
		err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
		if err != nil {
			tb.Fatal(err)
		}
	}
	setLimit(syscall.Rlimit{Cur: 128, Max: original.Max})
	defer setLimit(original)
	var files []*os.File
	for {
		file, err := os.Open(os.DevNull)
		if err != nil {
			break
		}
		defer file.Close()
		files = append(files, file)
	}
	for _, file := range files[:freeCount] {
		_ = file.Close()
	}
	fn()
}
