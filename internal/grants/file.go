package grants

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"runtime"
	"slices"

	"skillmcp/internal/config"
	"skillmcp/internal/grants/yamledit"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

const grantsKey = "grants"

// userFile is a snapshot of the user's config file.
type userFile struct {
	startup *config.StartupConfig
	path    string
	info    fs.FileInfo // nil if the file does not exist
	data    []byte
	parsed  config.UserFile
	// items has the grants as they are written, in the order of parsed.ListGrants.
	items []yamledit.Item
}

// edit is a change to the grants of a [userFile].
type edit struct {
	updates   map[int]yamledit.Item // see [yamledit.List.UpdateItems]
	additions []yamledit.Item
}

// readUserFile reads the user's config file. A missing file is treated as empty, and an invalid file is an error.
func readUserFile(startup *config.StartupConfig) (*userFile, error) {
	path, err := startup.GetUserFilePath()
	if err != nil {
		return nil, err
	}
	in := watch.Inputs{Contents: map[string][]byte{}}
	if _, err := in.ReadText(path); err != nil {
		return nil, text.NewFileError(path, err)
	}
	f := &userFile{startup: startup, path: path, data: in.Contents[path]}
	f.info, _ = os.Stat(path) // ReadText has reported every error other than a missing file.
	if err := f.parseData(); err != nil {
		return nil, text.NewFileError(path, err)
	}
	return f, nil
}

// parseData sets f.parsed and f.items from f.data.
func (f *userFile) parseData() (err error) {
	if f.parsed, err = f.startup.ParseUserFile(f.data); err != nil {
		return err
	}
	list, err := yamledit.Parse(f.data, grantsKey)
	if err == nil {
		f.items = list.ListItems()
	}
	return err
}

// formatItems returns items as a config file.
func formatItems(items ...yamledit.Item) string {
	return grantsKey + ":" + yamledit.FormatBlockItems(items, 2)
}

// newItem returns grant in the form in which it is written to the config file.
func newItem(grant fields, home string) (item yamledit.Item) {
	for _, key := range slices.Concat([]string{skillKey, sourceKey}, rightKeys, []string{commandsKey}) {
		values := slices.Clone(grant[key])
		if key == sourceKey || key == readKey || key == writeKey {
			for i, path := range values {
				values[i] = abbreviateHome(path, home)
			}
		}
		if len(values) > 0 {
			isScalar := slices.Contains([]string{skillKey, sourceKey, networkKey, commandsKey}, key)
			item = append(item, yamledit.Field{Key: key, Values: values, IsScalar: isScalar})
		}
	}
	return item
}

// buildUpdate returns the item at index with the values of updated. A value that is not new keeps its spelling, such as a relative path.
func (f *userFile) buildUpdate(index int, updated fields) (item yamledit.Item) {
	original := convertToFields(f.parsed.ListGrants()[index])
	for _, field := range f.items[index] {
		if key := field.Key; !slices.Equal(updated[key], original[key]) {
			spellings := field.Values
			field.Values = slices.Clone(updated[key])
			for i, value := range field.Values {
				// The lengths differ if one scalar contains several values.
				if valueIndex := slices.Index(original[key], value); valueIndex >= 0 && len(spellings) == len(original[key]) {
					field.Values[i] = spellings[valueIndex]
				}
			}
			if len(field.Values) == 0 {
				continue
			}
		}
		item = append(item, field)
	}
	return item
}

// applyEdit returns the bytes of the file after e, and their parsed form. It fails unless the config parser finds
// exactly the changes of e in the result.
func (f *userFile) applyEdit(e edit) (data []byte, parsed config.UserFile, err error) {
	var expectedItems []yamledit.Item
	for i, item := range f.items {
		if update, isUpdated := e.updates[i]; !isUpdated {
			expectedItems = append(expectedItems, item)
		} else if len(update) > 0 {
			expectedItems = append(expectedItems, update)
		}
	}
	expected, err := f.startup.ParseUserFile([]byte(formatItems(append(expectedItems, e.additions...)...)))
	if err == nil {
		data, err = editData(f.data, e)
	}
	if err == nil {
		parsed, err = f.startup.ParseUserFile(data)
	}
	if err != nil {
		return nil, parsed, fmt.Errorf("the result would be invalid (%w)", err)
	}
	if !parsed.EqualExceptGrants(f.parsed) || !reflect.DeepEqual(parsed.ListGrants(), expected.ListGrants()) {
		return nil, parsed, errors.New("the edit would change another setting")
	}
	return data, parsed, nil
}

func editData(data []byte, e edit) ([]byte, error) {
	list, err := yamledit.Parse(data, grantsKey)
	if err == nil {
		data, err = list.UpdateItems(e.updates)
	}
	if err != nil || e.additions == nil {
		return data, err
	}
	if list, err = yamledit.Parse(data, grantsKey); err != nil {
		return nil, err
	}
	return list.AppendItems(e.additions...)
}

// isReadableByOthers reports whether the permissions of the file give access to other users.
func (f *userFile) isReadableByOthers() bool {
	return f.info != nil && f.info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" // Windows has no permission bits.
}

// privateInfo is the metadata of a file without the permissions of other users.
type privateInfo struct{ fs.FileInfo }

func (p privateInfo) Mode() fs.FileMode { return p.FileInfo.Mode() &^ 0o077 }

// replaceData atomically writes data to the file, or to the target of its symlink. The caller must hold the edit mutex. The file keeps its
// owner and, unless isPrivate is true, the permissions of other users. It fails if another program has changed the file.
func (f *userFile) replaceData(data []byte, isPrivate bool) error {
	target := safefs.ResolveSymlinks(f.path)
	if current, err := os.ReadFile(target); f.info != nil && !bytes.Equal(current, f.data) {
		return cmp.Or(err, errors.New("another program has just changed the file"))
	}
	options := safefs.WriteOptions{Mode: 0o600, Overwrite: f.info != nil, Original: f.info}
	if isPrivate && f.info != nil {
		options.Original = privateInfo{f.info}
	}
	safefs.RemoveAbandonedWrites(target)
	return safefs.UnwrapPathError(safefs.WritePathAtomic(target, data, 0o700, options))
}
