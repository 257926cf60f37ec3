package safefs

import (
	"errors"
	"os"
)

// syncFile flushes the file at path to disk. It opens the file for writing, because FlushFileBuffers requires that.
func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// SyncDirectory does nothing, because NTFS journals directory entries in order.
func SyncDirectory(string) error { return nil }
