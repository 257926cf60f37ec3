//go:build !linux

package store

func exchangeDirs(from, to string) error { return exchangeDirsNonAtomically(from, to) }
