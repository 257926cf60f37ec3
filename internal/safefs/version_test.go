package safefs

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"
)

func TestVersionIsStableAfterMinimumAge(t *testing.T) {
	// The clock of a synctest bubble starts at a whole second, so an age that is a multiple of 10 ms produces a coarse timestamp.
	synctest.Test(t, func(t *testing.T) {
		for age, expected := range map[time.Duration]bool{
			19 * time.Millisecond:  false,
			21 * time.Millisecond:  true,
			2 * time.Second:        false,
			3 * time.Second:        true,
			-19 * time.Millisecond: false,
			-time.Hour:             true,
		} {
			info, _ := fstest.MapFS{"a": {ModTime: time.Now().Add(-age)}}.Stat("a")
			isStable := GetVersion(info).IsStable()
			key := GetCacheKey("a", info)
			if isStable != expected || (key != 0) != expected {
				t.Errorf("age %v: IsStable = %t, GetCacheKey = %d", age, isStable, key)
			}
		}
	})
}

func TestVersionHashDependsOnEveryFieldExceptDevice(t *testing.T) {
	for version, isEqual := range map[FileVersion]bool{
		{ID: FileID{device: 1}}: true,
		{ID: FileID{inode: 1}}:  false,
		{changeTime: 1}:         false,
		{modTime: 1}:            false,
		{size: 1}:               false,
		{mode: 1}:               false,
	} {
		if (version.Hash("a") == FileVersion{}.Hash("a")) != isEqual {
			t.Errorf("%+v: hashes are equal = %t", version, !isEqual)
		}
	}
}

func TestReadStableFileWaitsForWriter(t *testing.T) {
	for _, test := range []struct {
		name            string
		initial         string
		age, writeDelay time.Duration
		hadContent      bool
		expected        string
	}{
		{"stable file", "old", time.Hour, time.Millisecond, false, "old"},
		{"recently modified file", "partial", time.Millisecond, 12 * time.Millisecond, false, "saved"},
		{"truncated file", "", time.Hour, 52 * time.Millisecond, true, "saved"},
		{"file that was always empty", "", time.Hour, time.Millisecond, false, ""},
		{"file that stays empty until the timeout", "", time.Hour, time.Minute, true, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			openFile := func(path string) (*File, error) {
				file := &fstest.MapFile{Data: []byte(test.initial), ModTime: start.Add(-test.age)}
				if time.Since(start) >= test.writeDelay {
					file = &fstest.MapFile{Data: []byte("saved"), ModTime: start.Add(test.writeDelay)}
				}
				return EmbeddedFS{fstest.MapFS{path: file}}.Open(path)
			}
			data, _, err := ReadStableFile(openFile, "a", 100, test.hadContent)
			if err != nil || string(data) != test.expected {
				t.Errorf("%s: got %q, %v; expected %q", test.name, data, err, test.expected)
			}
		})
	}
}

func TestReadStableFileFailsIfFileAlwaysChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		openFile := func(path string) (*File, error) {
			file, err := EmbeddedFS{fstest.MapFS{path: {Data: []byte("longer")}}}.Open(path)
			file.Info, _ = fs.Stat(fstest.MapFS{path: {Data: []byte("short")}}, path)
			return file, err
		}
		_, _, err := ReadStableFile(openFile, "a", 100, false)
		if !errors.Is(err, errUnstableFile) {
			t.Errorf("got %v, expected %v", err, errUnstableFile)
		}
	})
}
