package document

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/document/pdf"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

const (
	pdfSignature = "%PDF-"
	zipSignature = "PK\x03\x04"
	// CompoundSignature starts the container of the binary Office formats, of encrypted Office files and of Outlook messages.
	CompoundSignature = "\xD0\xCF\x11\xE0"
)

// hasSignature reports whether file starts with one of signatures, of which none is longer than pdfSignature.
func hasSignature(file *safefs.File, signatures ...string) bool {
	reader, ok := file.File.(io.ReaderAt)
	if !ok {
		return false
	}
	start := make([]byte, len(pdfSignature))
	_, _ = reader.ReadAt(start, 0) // a read error or a short file fails the comparison below
	return slices.ContainsFunc(signatures, func(signature string) bool { return bytes.HasPrefix(start, []byte(signature)) })
}

// IsPDF reports whether file starts with the PDF header, or is named *.pdf and has the header near its start.
// A text file that only mentions the header is not a PDF.
func IsPDF(file *safefs.File) bool {
	reader, ok := file.File.(io.ReaderAt)
	return hasSignature(file, pdfSignature) || ok && strings.HasSuffix(strings.ToLower(file.Path), ".pdf") && pdf.IsPDF(reader)
}

// binaryFormat is a format that cannot be read.
type binaryFormat struct {
	description, fix string
	// The format matches if the file has one of signatures at offset, and one of extensions. An empty list matches every file.
	offset                 int
	signatures, extensions []string
}

// listBinaryFormats returns the formats in order of precedence.
func listBinaryFormats() []binaryFormat {
	const (
		convertImage = "ask the user for a JPEG or PNG copy, or convert it with a program such as magick or ffmpeg"
		showImage    = "read_file shows it"
		exportAsPDF  = "ask the user to export it as PDF"
		transcribe   = "ask the user for a transcript, or extract frames with a program such as ffmpeg"
	)
	formatExtractionStep := func(command string) string {
		return "extract it to the workspace with a command such as " + command + ", or ask the user to, and read the extracted files"
	}
	list := strings.Fields
	return []binaryFormat{
		{"an image", showImage, 0, list("\x89PNG \xFF\xD8\xFF GIF8 II*\x00 MM\x00*"), nil},
		{"an image", showImage, 8, list("WEBP"), nil},
		{"a HEIC or AVIF image", convertImage, 4, list("ftyphei ftyphev ftypmif1 ftypmsf1 ftypavi"), nil},
		{"an image in an unsupported format", convertImage, 0, list("II+\x00 MM\x00+ 8BPS \x00\x00\x01\x00"), nil},
		{"an image in an unsupported format", convertImage, 0, nil, list(".jxl .jp2 .emf .wmf .icns .cr3")},
		{"audio or video", transcribe, 4, list("ftyp"), nil},
		{"audio or video", transcribe, 0, list("ID3 OggS fLaC RIFF \x1A\x45\xDF\xA3 \xFF\xFB"), nil},
		{"a font", "to see its glyphs, use it in an HTML page and call preview_file", 0, list("\x00\x01\x00\x00 OTTO ttcf wOFF wOF2"), nil},
		{"an Apple iWork document", exportAsPDF + " or in an Office format", 0, nil, list(".pages .numbers .key")},
		{"an EPUB book, a ZIP archive of HTML files", formatExtractionStep("unzip"), 0, list(zipSignature), list(".epub")},
		{"a ZIP archive", formatExtractionStep("python3 -m zipfile -e"), 0, list(zipSignature + " PK\x05\x06"), nil},
		{"a compressed file or archive", formatExtractionStep("tar -xf, gunzip or unxz"), 0, list("\x1F\x8B BZh \xFD7zXZ \x28\xB5\x2F\xFD"), nil},
		{"a tar archive", formatExtractionStep("tar -xf"), 257, list("ustar"), nil},
		{"a 7z or RAR archive", formatExtractionStep("7z x"), 0, list("7z\xBC\xAF Rar!"), nil},
		{"an Outlook message", "ask the user to save it as text or PDF", 0, list(CompoundSignature), list(".msg")},
		{"a binary document of an unsupported program", exportAsPDF, 0, list(CompoundSignature), nil},
		{"a SQLite database", "query it with sqlite3, or with Python's sqlite3 module", 0, list("SQLite"), nil},
		{"a Parquet table", "convert it to CSV with a library such as pandas or DuckDB", 0, list("PAR1"), nil},
		{"a compiled program", "read its source or its documentation instead", 0, list("\x7FELF MZ \xCF\xFA\xED\xFE \xCA\xFE\xBA\xBE \x00asm"), nil},
	}
}

// CheckBinaryFormat returns an error that names the format and a next step, if the file at path is binary and its format is known,
// or if it is named as a document and is empty or RTF, or if it is a Git LFS pointer.
// sample is the start of the file, which is neither a readable image nor a readable document.
func CheckBinaryFormat(path string, sample []byte) error {
	switch {
	case text.IsLFSPointer(sample):
		return text.CheckNotLFSPointer(sample)
	case !HasDocumentExtension(path):
	case len(sample) == 0:
		return text.WithFix(errors.New("the file has 0 bytes"), "ask the user to download or copy it again")
	case bytes.HasPrefix(sample, []byte(`{\rtf`)):
		return text.WithFix(errors.New("the file is RTF, although its extension is that of another format"),
			"save it as .docx in Word, or convert it with LibreOffice (soffice --headless --convert-to docx --outdir converted FILE)")
	}
	if text.HasByteOrderMark(sample) || bytes.IndexByte(sample, 0) < 0 {
		return nil
	}
	for _, format := range listBinaryFormats() {
		isPrefix := func(signature string) bool {
			return bytes.HasPrefix(sample[min(format.offset, len(sample)):], []byte(signature))
		}
		matchesExtension := format.extensions == nil || slices.Contains(format.extensions, strings.ToLower(filepath.Ext(path)))
		if matchesExtension && (format.signatures == nil || slices.ContainsFunc(format.signatures, isPrefix)) {
			return text.WithFix(errors.New("the file is "+format.description), format.fix)
		}
	}
	if HasDocumentExtension(path) {
		return text.WithFix(errors.New("the content does not match the extension, so the file is damaged, incomplete or encrypted"),
			"ask the user to open it, and to save an unprotected copy")
	}
	return nil
}
