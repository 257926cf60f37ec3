package container

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The layout of a compound file is specified in [MS-CFB].
const (
	compoundSignature  = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	directoryEntrySize = 128
	maxDirectorySize   = 8 << 20
	maxSectorNumber    = 0xfffffffa
	headerTableOffset  = 76 // The header ends with the first 109 sector numbers of the allocation table.
)

// explainCompoundFile returns the reason why a compound file cannot be read.
func explainCompoundFile(file io.ReaderAt, size int64, header []byte) error {
	directory, err := readCompoundDirectory(io.NewSectionReader(file, 0, size), header)
	if isReadError(err) {
		return err
	}
	// Only the children of the root identify the format, because an embedded object has the same streams one level down.
	rootNames := listRootNames(directory)
	isRightsManaged := rootNames["\tdrmcontent"]
	for entry := range slices.Chunk(directory, directoryEntrySize) {
		isRightsManaged = isRightsManaged || strings.HasPrefix(decodeEntryName(entry), "drmencrypted")
	}
	switch {
	case isRightsManaged:
		return fmt.Errorf("%w by rights management (IRM or a sensitivity label). Ask its owner for a copy without the protection",
			ErrEncrypted)
	case rootNames["encryptedpackage"]:
		return newPasswordError()
	case rootNames["worddocument"]:
		return newLegacyError("Word 97-2003 (.doc)", "docx")
	case rootNames["workbook"] || rootNames["book"]:
		return newLegacyError("Excel 97-2003 (.xls)", "xlsx")
	case rootNames["powerpoint document"]:
		return newLegacyError("PowerPoint 97-2003 (.ppt)", "pptx")
	case err != nil:
		return newDamageError(errors.New("it is a compound file, such as .doc, .xls or .ppt, whose directory is unreadable"))
	}
	return ErrNotOffice
}

// readCompoundDirectory returns the directory entries. With an error, it returns those that precede the damage.
func readCompoundDirectory(file io.ReaderAt, header []byte) ([]byte, error) {
	if len(header) < 512 || header[30] != 9 && header[30] != 12 {
		return nil, io.ErrUnexpectedEOF
	}
	sectorSize := int64(1) << header[30]
	readSector := func(number uint32) ([]byte, error) {
		sector := make([]byte, sectorSize)
		_, err := file.ReadAt(sector, (int64(number)+1)*sectorSize)
		return sector, err
	}
	tableSectors := slices.Clone(header[headerTableOffset:])
	for next := binary.LittleEndian.Uint32(header[68:]); next <= maxSectorNumber && len(tableSectors) < maxDirectorySize; {
		sector, err := readSector(next)
		if err != nil {
			break
		}
		tableSectors = append(tableSectors, sector[:sectorSize-4]...)
		next = binary.LittleEndian.Uint32(sector[sectorSize-4:])
	}
	var directory []byte
	for next := binary.LittleEndian.Uint32(header[48:]); next <= maxSectorNumber && len(directory) < maxDirectorySize; {
		sector, err := readSector(next)
		directory = append(directory, sector...)
		offset := int64(next) * 4
		if err != nil || offset/sectorSize*4 >= int64(len(tableSectors)) {
			return directory, errors.Join(err, io.ErrUnexpectedEOF)
		}
		table, err := readSector(binary.LittleEndian.Uint32(tableSectors[offset/sectorSize*4:]))
		if err != nil {
			return directory, err
		}
		next = binary.LittleEndian.Uint32(table[offset%sectorSize:])
	}
	return directory, nil
}

// listRootNames returns the lower-case names in the root storage, whose entries form a binary tree.
func listRootNames(directory []byte) map[string]bool {
	const leftOffset, rightOffset, childOffset = 68, 72, 76
	if len(directory) == 0 {
		return nil
	}
	names := map[string]bool{}
	isVisited := make([]bool, len(directory)/directoryEntrySize)
	pending := []uint32{binary.LittleEndian.Uint32(directory[childOffset:])}
	for len(pending) > 0 {
		index := pending[0]
		pending = pending[1:]
		if index >= uint32(len(isVisited)) || isVisited[index] {
			continue
		}
		isVisited[index] = true
		entry := directory[index*directoryEntrySize:]
		names[decodeEntryName(entry)] = true
		pending = append(pending, binary.LittleEndian.Uint32(entry[leftOffset:]), binary.LittleEndian.Uint32(entry[rightOffset:]))
	}
	return names
}

func decodeEntryName(entry []byte) string {
	var name []rune
	for unit := range slices.Chunk(entry[:64], 2) {
		character := rune(binary.LittleEndian.Uint16(unit))
		if character == 0 {
			break
		}
		name = append(name, character)
	}
	return strings.ToLower(string(name))
}
