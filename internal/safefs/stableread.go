package safefs

import (
	"errors"
	"io"
	"time"

	"skillmcp/internal/text"
)

const (
	// retryInterval is the delay between two reads of a file that is being written.
	retryInterval = 5 * time.Millisecond
	// stableReadTimeout limits the total retry delay for a file that is being written in place.
	stableReadTimeout = 200 * time.Millisecond
)

var errUnstableFile = text.WithFix(errors.New("the file changed during every read"), "try again after it is saved")

// ReadStableFile returns the content and resolved path of the file at path, which it opens with openFile. The file size must not
// exceed limit bytes. It retries while an editor may be writing the file in place. If hadContent is true, it also retries while the
// file is empty, because a file is truncated some time before its timestamp is updated.
func ReadStableFile(
	openFile func(string) (*File, error), path string, limit int64, hadContent bool,
) (data []byte, resolved string, err error) {
	// waited sums the delays instead of reading the clock, so that the number of attempts is independent of system load.
	for waited := time.Duration(0); ; waited += retryInterval {
		f, err := openFile(path)
		if err != nil {
			return nil, "", err
		}
		data, err = f.readContent(nil, limit)
		after, statErr := f.Stat()
		_ = f.Close()
		hasChanged := statErr == nil && GetVersion(f.Info) != GetVersion(after)
		switch {
		case hasChanged, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			err = errUnstableFile
		case err != nil:
			return nil, "", err
		case len(data) == 0 && hadContent:
		case GetVersion(f.Info).IsStable(), len(data) > 0 && waited > stableReadTimeout/2:
			return data, f.Path, nil
		}
		if waited > stableReadTimeout {
			return data, f.Path, err
		}
		time.Sleep(retryInterval)
	}
}
