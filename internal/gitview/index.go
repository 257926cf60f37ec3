package gitview

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"io/fs"
	"strconv"
	"strings"
)

// These are the flags of an index entry in git's index format.
const (
	flagAssumeValid = 0x8000
	flagExtended    = 0x4000
	stageMask       = 0x3000
	nameLengthMask  = 0x0fff
	// extendedMask covers skip-worktree and intent-to-add. The index stores these upper 16 bits in a separate field.
	extendedMask = 0x6000_0000
)

// These are the file modes of the entries that are not blobs.
const (
	treeMode    = 0o040000
	gitlinkMode = 0o160000
)

// entry is one object at one path, in a tree or in the index.
type entry struct {
	path string // relative to the work tree, with slashes
	id   string
	mode uint32
}

// indexEntry is an index entry with its cached stat data. Without that data, git would read every file for each command.
type indexEntry struct {
	entry
	ctime, mtime                  [2]uint32 // seconds and nanoseconds
	device, inode, uid, gid, size uint32
	flags                         uint32
}

var errIndexFormat = errors.New("git ls-files --debug printed an unknown format")

// parseIndex parses output, the stdout of git ls-files -z --stage --debug.
// That format is independent of the index version and extensions.
func parseIndex(output string) (entries []indexEntry, err error) {
	for output != "" {
		var e indexEntry
		var header string
		header, output, _ = strings.Cut(output, "\x00")
		metadata, path, _ := strings.Cut(header, "\t")
		fields := strings.Fields(metadata)
		if len(fields) != 3 {
			return nil, errIndexFormat
		}
		mode, _ := strconv.ParseUint(fields[0], 8, 32)
		e.entry = entry{path, fields[1], uint32(mode)}
		for _, field := range []struct {
			label string
			value *uint32
			base  int
		}{
			{"  ctime: ", &e.ctime[0], 10}, {":", &e.ctime[1], 10}, {"\n  mtime: ", &e.mtime[0], 10}, {":", &e.mtime[1], 10},
			{"\n  dev: ", &e.device, 10}, {"\tino: ", &e.inode, 10}, {"\n  uid: ", &e.uid, 10}, {"\tgid: ", &e.gid, 10},
			{"\n  size: ", &e.size, 10}, {"\tflags: ", &e.flags, 16},
		} {
			rest, hasLabel := strings.CutPrefix(output, field.label)
			end := max(0, strings.IndexAny(rest, ":\t\n"))
			value, err := strconv.ParseInt(rest[:end], field.base, 64) // Older git versions print some values as negative.
			if !hasLabel || err != nil {
				return nil, errIndexFormat
			}
			*field.value = uint32(value)
			output = rest[end:]
		}
		output = strings.TrimPrefix(output, "\n")
		entries = append(entries, e)
	}
	return entries, nil
}

// encodeIndex encodes entries as a version 3 index file, with a checksum in format.
// It writes no extensions, because they could contain hidden paths.
func encodeIndex(entries []indexEntry, format objectFormat) []byte {
	order := binary.BigEndian
	data := order.AppendUint32(order.AppendUint32([]byte("DIRC"), 3), uint32(len(entries)))
	for _, e := range entries {
		start := len(data)
		for _, field := range [...]uint32{e.ctime[0], e.ctime[1], e.mtime[0], e.mtime[1], e.device, e.inode, e.mode, e.uid, e.gid, e.size} {
			data = order.AppendUint32(data, field)
		}
		data, _ = hex.AppendDecode(data, []byte(e.id)) // e.id was printed by git, so it is valid hexadecimal.
		flags := uint16(e.flags&(flagAssumeValid|stageMask)) | uint16(min(len(e.path), nameLengthMask))
		if extended := e.flags & extendedMask; extended != 0 {
			data = order.AppendUint16(order.AppendUint16(data, flags|flagExtended), uint16(extended>>16))
		} else {
			data = order.AppendUint16(data, flags)
		}
		data = append(data, e.path...)
		data = append(data, make([]byte, 8-(len(data)-start)%8)...)
	}
	checksum := format.newHash()
	checksum.Write(data)
	return checksum.Sum(data)
}

// isModified reports whether the file that info describes was modified since e was recorded. info is nil for a deleted file.
func (e *indexEntry) isModified(info fs.FileInfo) bool {
	return info == nil || uint32(info.Size()) != e.size || uint32(info.ModTime().Unix()) != e.mtime[0] ||
		e.mtime[1] != 0 && uint32(info.ModTime().Nanosecond()) != e.mtime[1]
}

// objectFormat is the name of a repository's hash function.
type objectFormat string

func (f objectFormat) newHash() hash.Hash {
	if f == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}
