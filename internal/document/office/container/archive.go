// Package container opens the ZIP archive of an Office document, identifies its format, and enforces the limits on expansion.
// Start at [Open].
package container

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"skillmcp/internal/document/office/xmlscan"
)

const (
	// MaxXMLSize is the limit in bytes on the XML that one extraction decompresses. A part counts each time that it is read.
	MaxXMLSize = 1 << 30
	// A part of over maxUncheckedSize bytes may expand by a factor of maxRatio. Deflate's maximum is 1,032.
	maxUncheckedSize = 64 << 20
	maxRatio         = 500
	// minPartCost is the least that a read counts towards MaxXMLSize, because opening a part has a fixed cost.
	minPartCost  = 4 << 10
	maxNoteCount = 50
)

var errNoElement = errors.New("it has no XML element")

// Archive is the state of one extraction: the open file, the remaining limits, the notes for the reader, and the first error.
// After an error, no more XML is read, so the readers of the formats need no error paths.
type Archive struct {
	Format Format
	// MainPart is the name of the part that has the document's body.
	MainPart string
	// IsPlainText selects text without markup, comments and generated labels.
	IsPlainText bool
	// MarksStruckText keeps that markup in plain text, so that a struck 30 before 60 does not become the number 3060.
	MarksStruckText bool
	// MaxTextSize is the limit that [Archive.ReserveText] enforces.
	MaxTextSize int

	ctx           context.Context
	files         map[string]*zip.File // The keys are normalized names.
	xmlSize       uint64
	structureSize int
	textSize      int
	notes         []string
	omissions     []string
	err           error
}

// Err returns the first error of the extraction.
func (a *Archive) Err() error {
	if a.err == nil {
		a.err = a.ctx.Err()
	}
	return a.err
}

// FailLimit ends the extraction with [ErrTooLarge]. cause names the limit.
func (a *Archive) FailLimit(cause string) {
	step := "Split it into smaller files, or extract the part that you need with a script"
	if a.Format.Kind == Spreadsheet {
		step = "Save the sheet that you need as CSV, or read it with a script"
	}
	a.fail(fmt.Errorf("%w: %s. %s", ErrTooLarge, cause, step))
}

func (a *Archive) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// ReserveText counts size bytes of output, and reports whether the extraction can continue.
func (a *Archive) ReserveText(size int) bool {
	a.textSize += size
	if a.textSize > a.MaxTextSize && a.err == nil {
		a.FailLimit("its text exceeds " + formatSize(a.MaxTextSize))
	}
	return a.err == nil
}

// GetTextSize returns the sum of the sizes that were passed to [Archive.ReserveText].
func (a *Archive) GetTextSize() int { return a.textSize }

// ReadAlternatives calls read for the branches of an mc:AlternateContent element until one of them produces text.
// The branches have the same content in different vocabularies.
func (a *Archive) ReadAlternatives(scanner *xmlscan.Scanner, read func()) {
	initialSize := a.textSize
	for range scanner.Children() {
		if a.textSize == initialSize {
			read()
		}
	}
}

func formatSize(size int) string {
	if size%(1<<20) != 0 {
		return fmt.Sprintf("%d bytes", size)
	}
	return fmt.Sprintf("%d MiB", size>>20)
}

// AddNote adds a sentence for the reader, unless it is a duplicate.
func (a *Archive) AddNote(note string) {
	if len(a.notes) >= maxNoteCount {
		note = "Further notes are omitted."
	}
	if !slices.Contains(a.notes, note) {
		a.notes = append(a.notes, note)
	}
}

// AddOmission adds a note about content that the text lacks.
func (a *Archive) AddOmission(note string) {
	a.AddNote(note)
	if len(a.omissions) < maxNoteCount && !slices.Contains(a.omissions, note) {
		a.omissions = append(a.omissions, note)
	}
}

// GetOmissions returns the notes that were passed to [Archive.AddOmission].
func (a *Archive) GetOmissions() []string { return a.omissions }

// GetNotes returns the notes in the order of their addition.
func (a *Archive) GetNotes() []string { return a.notes }

// normalizeName returns the key of a part. Part names are case-insensitive, and some producers write backslashes.
func normalizeName(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// HasPart reports whether the archive contains the part.
func (a *Archive) HasPart(name string) bool { return a.files[normalizeName(name)] != nil }

// ReadRequired calls read with a scanner at the root element of a part. A missing or damaged part ends the extraction.
func (a *Archive) ReadRequired(name string, read func(*xmlscan.Scanner)) {
	if err := a.readXML(name, read); err != nil {
		a.fail(newDamageError(fmt.Errorf("part %q: %w", name, err)))
	}
}

// ReadOptional is like [Archive.ReadRequired], but adds a note for a missing or damaged part. It does nothing if name is empty.
func (a *Archive) ReadOptional(name string, read func(*xmlscan.Scanner)) {
	if name == "" {
		return
	}
	if err := a.readXML(name, read); err != nil {
		a.noteDamage(name, err)
	}
}

// ReadBytes returns the content of a part that is not XML. It adds a note for a missing or damaged part.
func (a *Archive) ReadBytes(name string) []byte {
	var content []byte
	err := a.readPart(name, func(reader io.Reader, size int) (err error) {
		if a.ReserveText(size) {
			content, err = io.ReadAll(reader)
		}
		return err
	})
	if err != nil {
		a.noteDamage(name, err)
	}
	return content
}

func (a *Archive) noteDamage(name string, err error) {
	a.AddOmission(fmt.Sprintf("The file is partly damaged, so content may be absent (part %.100q: %v).", name, err))
}

func (a *Archive) readXML(name string, read func(*xmlscan.Scanner)) error {
	return a.readPart(name, func(reader io.Reader, size int) error {
		scanner := xmlscan.New(decodeUTF16(reader), size)
		hasRoot := false
		for range scanner.Children() {
			hasRoot = true
			read(scanner)
		}
		if !hasRoot && scanner.Err() == nil {
			return errNoElement
		}
		return scanner.Err()
	})
}

// readPart ends the extraction for any error other than damage, which the caller handles.
func (a *Archive) readPart(name string, read func(reader io.Reader, size int) error) error {
	file := a.files[normalizeName(name)]
	if file == nil {
		return errors.New("it is missing")
	}
	// The declared size is an upper bound, because archive/zip fails if a part is longer.
	size := min(file.UncompressedSize64, MaxXMLSize+1)
	a.xmlSize += max(size, minPartCost)
	if a.xmlSize > MaxXMLSize {
		a.FailLimit("its XML exceeds " + formatSize(MaxXMLSize) + " when decompressed")
	} else if size > maxUncheckedSize && size/maxRatio > file.CompressedSize64 {
		a.FailLimit(fmt.Sprintf("part %.100q expands by a factor of over %d, to %d MiB", name, maxRatio, size>>20))
	}
	if file.Flags&1 != 0 {
		a.fail(newPasswordError())
	}
	if err := a.Err(); err != nil {
		return err
	}
	err := a.decompressFile(file, read)
	if errors.Is(err, xmlscan.ErrTooDeep) || errors.Is(err, xmlscan.ErrTokenTooLarge) {
		a.FailLimit(err.Error())
	} else if isReadError(err) {
		a.fail(err)
	}
	return err
}

func (a *Archive) decompressFile(file *zip.File, read func(reader io.Reader, size int) error) error {
	decompressor, err := file.Open()
	if err != nil {
		return err
	}
	defer decompressor.Close()
	reader := &cancelableReader{archive: a, reader: decompressor}
	if file.UncompressedSize64 >= minReadAheadSize {
		readAhead := startReadAhead(decompressor)
		defer readAhead.stop()
		reader.reader = readAhead
	}
	return read(reader, int(file.UncompressedSize64))
}

// isReadError reports whether err comes from the file system, and not from the content of the file.
func isReadError(err error) bool {
	_, isPathError := errors.AsType[*fs.PathError](err)
	return isPathError
}

// cancelableReader fails once the extraction has failed or its context is done.
type cancelableReader struct {
	archive *Archive
	reader  io.Reader
}

func (r *cancelableReader) Read(buffer []byte) (int, error) {
	if err := r.archive.Err(); err != nil {
		return 0, err
	}
	return r.reader.Read(buffer)
}

// decodeUTF16 converts input that starts with a UTF-16 byte order mark to UTF-8.
func decodeUTF16(reader io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(reader, 16)
	if mark, _ := buffered.Peek(2); string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(buffered)
	}
	return buffered
}
