package pdf

// #cgo CFLAGS: -O3
// #include <stdlib.h>
// #include "mupdf.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/cgo"
	"slices"
	"strings"
	"unicode"
	"unsafe"

	_ "github.com/gen2brain/go-fitz" // This import links the MuPDF library.
	"golang.org/x/text/encoding/charmap"
)

// document is one goroutine's instance of the PDF on standard input.
type document struct {
	handle         *C.mu_document
	pageCount      int
	isRepaired     bool
	pageNumber     int      // the loaded page, starting at 1
	errorCount     int      // the number of errors that MuPDF has recovered from
	richTextValues []string // the form values on the current page for which [needsRichText] is true

	fonts       *fontCache
	substitutes map[string]*substituteFont // keyed by the result of [truncateFontName]
	openFonts   map[face]font
}

var errMuPDFVersion = errors.New("the linked MuPDF version differs from MUPDF_VERSION in fitz.h")

func newDocument(fonts *fontCache) (*document, error) {
	d := &document{fonts: fonts, substitutes: map[string]*substituteFont{}, openFonts: map[face]font{}}
	d.handle = C.mu_new_document(C.uintptr_t(cgo.NewHandle(d)))
	if d.handle == nil {
		return nil, errMuPDFVersion
	}
	return d, nil
}

// aes256Version is the first version of PDF encryption whose passwords are Unicode.
const aes256Version = 5

// open reads the structure of the PDF, and decrypts it with password if necessary.
func (d *document) open(password string) error {
	fileInfo, err := os.Stdin.Stat()
	if err != nil {
		return err
	}
	var info C.mu_document_info
	cPassword := C.CString(password)
	defer C.free(unsafe.Pointer(cPassword))
	message := C.mu_open_document(d.handle, cPassword, C.int64_t(fileInfo.Size()), &info)
	isNonASCIIPassword := strings.ContainsFunc(password, func(r rune) bool { return r > unicode.MaxASCII })
	switch {
	case message != nil:
		return fmt.Errorf("the PDF is damaged or truncated (%s)", C.GoString(message))
	case info.is_locked != 0 && password == "":
		return errors.New("the PDF is encrypted, so its pages are available only as images; " +
			"ask the user for the password, and pass it to pdf_to_images as password")
	case info.is_locked != 0 && info.encryption_version < aes256Version && isNonASCIIPassword:
		return errors.New("the password is wrong, or the PDF's older encryption stores it in an unsupported encoding such as Shift-JIS; " +
			"if the password is correct, the user can open the PDF in a viewer and save a copy without a password")
	case info.is_locked != 0:
		return errors.New("the password is wrong; ask the user for the correct password")
	case info.page_count < 1:
		return errors.New("the PDF has no pages, so it may be damaged or truncated")
	}
	d.pageCount = int(info.page_count)
	d.isRepaired = info.is_repaired != 0
	return nil
}

// newPageError returns an error that contains d.pageNumber and MuPDF's error text in message. It returns nil if message is nil.
func (d *document) newPageError(message *C.char) error {
	if message == nil {
		return nil
	}
	return fmt.Errorf("page %d is damaged (%s)", d.pageNumber, C.GoString(message))
}

// dataLossWarnings are substrings of the warnings that MuPDF emits when it skips truncated or missing data.
var dataLossWarnings = []string{
	"premature end", "truncated", "not a stream", "cannot load content stream", "cannot load object", "treating as end of file",
}

// handleWarning updates the error count or the font state for message, a warning from MuPDF.
func (d *document) handleWarning(message string) {
	switch {
	case slices.ContainsFunc(dataLossWarnings, func(warning string) bool { return strings.Contains(message, warning) }):
		d.errorCount++
	case strings.HasPrefix(message, "Page tree load failed"):
		d.errorCount-- // The preceding error concerns the page tree, not the page that is loaded first.
	default:
		d.handleFontWarning(message)
	}
}

// needsRichText reports whether r causes MuPDF to lay out a form value as rich text.
// MuPDF's rich text layout supports only Latin, Greek and Cyrillic glyphs.
func needsRichText(r rune) bool {
	for _, encoding := range []*charmap.Charmap{charmap.Windows1252, charmap.ISO8859_7, charmap.KOI8U} {
		if _, ok := encoding.EncodeRune(r); ok {
			return false
		}
	}
	return !unicode.In(r, cjkLetters...)
}

// loadPage loads the page with the given number, starting at 1, and returns its size in points.
func (d *document) loadPage(number int) (width, height float64, err error) {
	var w, h C.float
	d.pageNumber = number
	if err := d.newPageError(C.mu_load_page(d.handle, C.int(number-1), &w, &h)); err != nil {
		return 0, 0, err
	}
	if !(min(w, h) > 0) || math.IsInf(float64(max(w, h)), 0) {
		return 0, 0, fmt.Errorf("page %d has an invalid size", number)
	}
	return float64(w), float64(h), nil
}

// bitmapBuffer is reusable memory for a page's pixels.
// It is on the C heap, because a Go allocation of this size would trigger garbage collection.
type bitmapBuffer struct {
	allocation unsafe.Pointer
	pixels     []byte
}

// resize sets the length of b.pixels to size, without preserving its content.
// The pixels occupy whole huge pages, which saves hundreds of page faults.
func (b *bitmapBuffer) resize(size int) {
	const hugePageSize = 2 << 20
	if size > cap(b.pixels) {
		C.free(b.allocation)
		capacity := (size + hugePageSize - 1) &^ (hugePageSize - 1)
		b.allocation = C.malloc(C.size_t(capacity + hugePageSize))
		padding := -uintptr(b.allocation) % hugePageSize
		b.pixels = unsafe.Slice((*byte)(unsafe.Add(b.allocation, padding)), capacity)
	}
	b.pixels = b.pixels[:size]
}

// renderPage renders region of the loaded page into rgb, scaled to width by height pixels of three bytes each.
func (d *document) renderPage(rgb []byte, width, height int, region Region) error {
	cRegion := C.mu_region{C.float(region.Left), C.float(region.Top), C.float(region.Width), C.float(region.Height)}
	return d.newPageError(C.mu_render_page(d.handle, (*C.uchar)(&rgb[0]), C.int(width), C.int(height), cRegion))
}

// face is one face of a font file in C memory, to which MuPDF may retain a pointer.
type face = C.mu_face

// font is a face that one document has opened. A nil font has no glyphs.
type font = *C.mu_font

// readFace returns the first face of the font file at path, or an empty face if the file cannot be read.
func readFace(path string) face {
	file, err := os.Open(path)
	if err != nil {
		return face{}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() > math.MaxInt32 {
		return face{}
	}
	f := face{data: (*C.uchar)(C.malloc(C.size_t(info.Size()))), size: C.int(info.Size())}
	if _, err = file.ReadAt(unsafe.Slice((*byte)(f.data), f.size), 0); err != nil {
		freeFace(f)
		return face{}
	}
	return f
}

func freeFace(f face) { C.free(unsafe.Pointer(f.data)) }

// selectFace returns the face at index in the font file of f.
func selectFace(f face, index int) face { return face{f.data, f.size, C.int(index)} }

func (d *document) openFont(f face) font { return C.mu_new_font(d.handle, f) }

func (d *document) closeFont(f font) { C.mu_drop_font(d.handle, f) }

// getCachedFont returns the font for f. It opens each face once and never closes it.
func (d *document) getCachedFont(f face) font {
	if d.openFonts[f] == nil {
		d.openFonts[f] = d.openFont(f)
	}
	return d.openFonts[f]
}

func (d *document) hasGlyph(f font, character rune) bool {
	return C.mu_has_glyph(d.handle, f, C.int(character)) != 0
}

func getDocument(handle C.uintptr_t) *document { return cgo.Handle(handle).Value().(*document) }

// mupdf.c calls the following functions by name.

//export goReadInput
func goReadInput(buffer *C.uchar, size C.int, offset C.int64_t) C.int {
	n, _ := os.Stdin.ReadAt(unsafe.Slice((*byte)(buffer), size), int64(offset)) // MuPDF treats a read error as the end of the file.
	return C.int(n)
}

//export goCountError
func goCountError(handle C.uintptr_t) { getDocument(handle).errorCount++ }

//export goHandleWarning
func goHandleWarning(handle C.uintptr_t, message *C.char) {
	getDocument(handle).handleWarning(C.GoString(message))
}

//export goLoadSubstituteFont
func goLoadSubstituteFont(handle C.uintptr_t, name *C.char, ordering, isSerif C.int) C.mu_face {
	return getDocument(handle).loadSubstituteFont(C.GoString(name), script(ordering), isSerif != 0)
}

//export goFindFallbackFont
func goFindFallbackFont(handle C.uintptr_t, name *C.char, primary *C.mu_font, character, isSerif C.int) *C.mu_font {
	return getDocument(handle).findFallbackFont(C.GoString(name), primary, rune(character), isSerif != 0)
}

//export goRecordRichTextValue
func goRecordRichTextValue(handle C.uintptr_t, value *C.char) C.int {
	text := C.GoString(value)
	if !strings.ContainsFunc(text, needsRichText) {
		return 0
	}
	d := getDocument(handle)
	d.richTextValues = append(d.richTextValues, text)
	return 1
}
