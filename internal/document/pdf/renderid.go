package pdf

import (
	"fmt"
	"hash/crc32"
	"slices"
)

// Each page image ends with a trailer: a JPEG comment with the render ID and a checksum of the image, and the end marker.
// A later call can therefore recognize its own unmodified output files without a separate record.
const (
	commentPrefix  = "\xFF\xFE\x00\x24skillmcp "
	endOfImage     = "\xFF\xD9"
	renderIDLength = 16
	trailerSize    = len(commentPrefix) + renderIDLength + len(" 00000000") + len(endOfImage)
)

// formatTrailer returns the trailer with renderID for image, the bytes that precede the trailer.
func formatTrailer(image []byte, renderID string) []byte {
	return fmt.Appendf(nil, "%s%16.16s %08x%s", commentPrefix, renderID, crc32.ChecksumIEEE(image), endOfImage)
}

// appendRenderID appends a trailer that contains renderID to jpeg. The trailer follows the end marker of the image, because
// Codex rejects a JPEG in which a comment follows the last restart interval.
func appendRenderID(jpeg []byte, renderID string) []byte {
	return append(jpeg, formatTrailer(jpeg, renderID)...)
}

// ReadRenderID returns the [Options.RenderID] in data, or "" unless data is an unmodified image from [Renderer.Render].
func ReadRenderID(data []byte) string {
	offset := len(data) - trailerSize
	if offset < 0 {
		return ""
	}
	renderID := string(data[offset+len(commentPrefix):][:renderIDLength])
	if !slices.Equal(data[offset:], formatTrailer(data[:offset], renderID)) {
		return ""
	}
	return renderID
}
