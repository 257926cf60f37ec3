package store

import (
	"encoding/json"
	"os"
	"path/filepath"

	"skillmcp/internal/watch"
)

// getNotesPath returns the path of the file with the notes from fetching the content directory dir. An update omits these notes.
func getNotesPath(dir string) string { return filepath.Join(filepath.Dir(dir), ".notes") }

func writeFetchNotes(dir string, notes []string) error {
	if len(notes) == 0 {
		return nil
	}
	data, _ := json.Marshal(notes) // encoding strings cannot fail
	return os.WriteFile(getNotesPath(dir), data, 0o644)
}

// readFetchNotes returns the notes that [writeFetchNotes] wrote, or nil if they cannot be read.
func readFetchNotes(dir string) (notes []string) {
	data, _ := new(watch.Inputs).ReadText(getNotesPath(dir))
	_ = json.Unmarshal(data, &notes)
	return notes
}
