package cache

import (
	"encoding/binary"
	"io"
	"math/bits"
	"sync"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// Table maps keys to records in one cache file. It is safe for concurrent use, and a nil *Table is empty.
// [Table.Save] writes only the records that were retrieved or added since the table was opened, so stale records expire.
//
// The file contains a hash table of 4-byte offsets, the entries, the size of the hash table and a checksum.
// Each entry is a key, a length and a record. Lookups use the file's bytes directly, so opening a table decodes nothing.
type Table struct {
	dir         *Dir
	name        string
	slots, data string // slots is the prefix of data that contains the hash table

	mu          sync.Mutex // guards the fields below
	usedOffsets []uint32
	addedChunks [][]byte // new entries in the file's format
	addedCount  int
}

const (
	slotSize        = 4
	keySize         = 8
	entryHeaderSize = keySize + 4
	checksumSize    = 8
	trailerSize     = 4 + checksumSize
	// minRecordCount is the table size at which reading the file takes less time than it saves.
	minRecordCount = 200
	maxTableSize   = 1 << 30
)

// OpenTable reads the table called name. If the file is missing or corrupt, the table is empty. It returns nil if d is nil.
func (d *Dir) OpenTable(name string) *Table {
	if d == nil {
		return nil
	}
	t := &Table{dir: d, name: name}
	file := d.OpenFile(name)
	if file == nil {
		return t
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() < trailerSize || info.Size() > maxTableSize {
		return t
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	checksumOffset := len(data) - checksumSize
	if err != nil || xxhash.Sum64(data[:checksumOffset]) != binary.LittleEndian.Uint64(data[checksumOffset:]) {
		return t
	}
	t.data = unsafe.String(&data[0], len(data)-trailerSize) // data is never modified, so it need not be copied
	t.slots = t.data[:binary.LittleEndian.Uint32(data[len(t.data):])]
	return t
}

// readUint32 returns the little-endian integer at the start of data.
func readUint32[Data string | []byte](data Data) uint32 {
	return binary.LittleEndian.Uint32([]byte(data[:4]))
}

// readKey returns the key of the entry at the start of data.
func readKey[Data string | []byte](data Data) uint64 {
	return binary.LittleEndian.Uint64([]byte(data[:keySize]))
}

// sliceEntry returns the complete bytes of the entry at the start of data.
func sliceEntry[Data string | []byte](data Data) Data {
	return data[:entryHeaderSize+readUint32(data[keySize:])]
}

// findSlot returns the offset in slots of the first slot for key whose value satisfies isMatch, with linear probing.
func findSlot[Data string | []byte](slots Data, key uint64, isMatch func(entryOffset uint32) bool) int {
	mask := uint64(len(slots)/slotSize - 1) // the slot count is a power of two
	for index := key; ; index++ {
		slotOffset := int(index&mask) * slotSize
		if isMatch(readUint32(slots[slotOffset:])) {
			return slotOffset
		}
	}
}

// IsEmpty reports whether the table had no records when it was opened.
func (t *Table) IsEmpty() bool { return t == nil || t.slots == "" }

// GetRecord returns the record of key, which shares the memory of the whole table.
func (t *Table) GetRecord(key uint64) (string, bool) {
	if t.IsEmpty() {
		return "", false
	}
	slot := findSlot(t.slots, key, func(offset uint32) bool { return offset == 0 || readKey(t.data[offset:]) == key })
	offset := readUint32(t.slots[slot:])
	if offset == 0 {
		return "", false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.usedOffsets = append(t.usedOffsets, offset)
	return sliceEntry(t.data[offset:])[entryHeaderSize:], true
}

// AddRecord copies record into the table, for [Table.Save]. t must not be nil.
func (t *Table) AddRecord(key uint64, record []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := len(t.addedChunks) - 1
	// Chunks grow from 4 KiB to 1 MiB. One slice would be copied each time that it grows.
	if last < 0 || len(t.addedChunks[last])+entryHeaderSize+len(record) > cap(t.addedChunks[last]) {
		t.addedChunks = append(t.addedChunks, make([]byte, 0, 4096<<min(len(t.addedChunks), 8)))
		last++
	}
	chunk := binary.LittleEndian.AppendUint64(t.addedChunks[last], key)
	chunk = binary.LittleEndian.AppendUint32(chunk, uint32(len(record)))
	t.addedChunks[last] = append(chunk, record...)
	t.addedCount++
}

// Save writes the file, unless the table is small or under 0.1% of its records are new. The table must not be used afterward.
func (t *Table) Save() {
	recordCount := len(t.usedOffsets) + t.addedCount
	if recordCount < minRecordCount {
		return
	}
	if t.addedCount <= recordCount/1000 {
		t.dir.TouchFile(t.name)
		return
	}
	slotsSize := slotSize << bits.Len(uint(recordCount+recordCount/3))
	capacity := slotsSize + len(t.data) + trailerSize
	for _, chunk := range t.addedChunks {
		capacity += len(chunk)
	}
	output := make([]byte, slotsSize, capacity)
	for _, offset := range t.usedOffsets {
		output = append(output, sliceEntry(t.data[offset:])...)
	}
	for _, chunk := range t.addedChunks {
		output = append(output, chunk...)
	}
	for offset := slotsSize; offset < len(output); {
		entry := sliceEntry(output[offset:])
		slot := findSlot(output[:slotsSize], readKey(entry), func(entryOffset uint32) bool { return entryOffset == 0 })
		binary.LittleEndian.PutUint32(output[slot:], uint32(offset))
		offset += len(entry)
	}
	output = binary.LittleEndian.AppendUint32(output, uint32(slotsSize))
	if len(output) < maxTableSize {
		t.dir.WriteFile(t.name, binary.LittleEndian.AppendUint64(output, xxhash.Sum64(output)))
	}
}
