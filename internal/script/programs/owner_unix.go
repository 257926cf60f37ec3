//go:build unix

package programs

import (
	"io/fs"
	"syscall"
)

func getOwnerID(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }
