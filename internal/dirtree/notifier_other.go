//go:build !linux

package dirtree

import (
	"errors"
	"io/fs"
	"os"
)

// notifier is unavailable, because only inotify can report all completed changes synchronously.
type notifier struct{}

func openNotifier() (*notifier, error) { return nil, errors.ErrUnsupported }

func (*notifier) addWatch(*os.File, bool) (watchID, error) { return 0, errors.ErrUnsupported }

func (*notifier) removeWatch(watchID) {}

func (*notifier) readEvents(func(event)) queueStatus { return eventsLost }

func (*notifier) close() {}

// hasSeveralLinks returns false, because the link count matters only for events.
func hasSeveralLinks(fs.FileInfo) bool { return false }
