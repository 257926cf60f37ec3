package watch

import "os"

// maxKqueueDescriptors limits the file descriptors of all watches on macOS, where a process may be limited to 10,240.
const maxKqueueDescriptors = 5000

// descriptorCounts maps a watched directory to the number of file descriptors that kqueue needs: one for the directory, and one for
// each of its entries. The zero value is ready to use.
type descriptorCounts map[string]int

// reserveForDir records the count of dir and returns true, unless the total would exceed limit.
// A directory that has a reservation keeps it.
func (d *descriptorCounts) reserveForDir(dir string, limit int) bool {
	if (*d)[dir] > 0 {
		return true
	}
	for _, count := range *d {
		limit -= count
	}
	if limit <= 0 {
		return false
	}
	file, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer file.Close()
	names, _ := file.Readdirnames(limit) // The error for an empty directory is io.EOF.
	if len(names) == limit {
		return false
	}
	if *d == nil {
		*d = descriptorCounts{}
	}
	(*d)[dir] = 1 + len(names)
	return true
}
