package usage

import (
	"fmt"
	"io"
	"os"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// ParseSince returns the time that input names: a date in the local time zone, or a duration before now. It is zero if input is empty.
func ParseSince(input string, now time.Time) (time.Time, error) {
	if input == "" {
		return time.Time{}, nil
	}
	if date, err := time.ParseInLocation(time.DateOnly, input, now.Location()); err == nil {
		return date, nil
	}
	duration, err := config.ParseDuration(input)
	if err != nil {
		return time.Time{}, fmt.Errorf("--since must be a date such as 2027-01-31, or a duration such as 30d, not %s", text.Quote(input))
	}
	return now.Add(-duration), nil
}

// ListPersonalLogs returns the paths of the existing files of the usage log in stateDir.
func ListPersonalLogs(stateDir string) (paths []string) {
	previous, current := audit.GetUsagePaths(stateDir)
	for _, path := range []string{previous, current} {
		if stateDir != "" && safefs.MayExist(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// ReadFiles calls [Counter.ReadLog] for each of paths. The path "-" stands for stdin.
func (c *Counter) ReadFiles(paths []string, stdin io.Reader) error {
	for _, path := range paths {
		if err := c.readFile(path, stdin); err != nil {
			return fmt.Errorf("cannot read the log %s: %w", text.FormatPath(path), safefs.UnwrapPathError(err))
		}
	}
	return nil
}

func (c *Counter) readFile(path string, stdin io.Reader) error {
	if path == "-" {
		return c.ReadLog(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return c.ReadLog(file)
}
