package e2e

import (
	"bytes"
	"image"
	"image/jpeg"
	"testing"
)

// encodePhoto returns a JPEG-encoded gradient image of width by height pixels.
func encodePhoto(tb testing.TB, width, height int) string {
	img := image.NewYCbCr(image.Rect(0, 0, width, height), image.YCbCrSubsampleRatio420)
	for _, plane := range [][]byte{img.Y, img.Cb, img.Cr} {
		for i := range plane {
			plane[i] = byte(i % width / 16)
		}
	}
	var out bytes.Buffer
	requireNoError(tb, jpeg.Encode(&out, img, nil))
	return out.String()
}

// readImageConcurrently writes content to an image file, reads it in 16 concurrent calls, and returns the server's peak RSS in MB.
func readImageConcurrently(tb testing.TB, content string) float64 {
	const callCount = 16
	e := newTestEnv(tb, nil)
	e.writeFiles(e.project, files{"image": content})
	server := e.startStdioServer(e.buildBareArgs("serve")...)
	c := e.newClient(server, modern, "test")
	for range callCount {
		line, _ := c.encodeRequest("tools/call", object{"name": "read_file", "arguments": object{"path": "image"}})
		server.sendLine(line)
	}
	for range callCount {
		assertEqual(tb, len(parseJSON[toolResult](tb, server.readMessage().Result).Content), 2)
	}
	megabytes := readPeakMegabytes(server.cmd.Process.Pid)
	if megabytes == 0 {
		tb.Fatal("cannot read the server's peak RSS")
	}
	return megabytes
}

func TestConcurrentImageReadsHaveBoundedMemory(t *testing.T) {
	limit := 300.0
	if hasBuildFlag("-race") {
		limit *= 3 // the race detector allocates shadow memory
	}
	megabytes := readImageConcurrently(t, encodePhoto(t, 2400, 1600))
	if megabytes > limit {
		t.Errorf("peak RSS is %.0f MB, expected at most %.0f", megabytes, limit)
	}
}

func BenchmarkConcurrentImageReads(b *testing.B) {
	for name, content := range map[string]string{
		"12MP-JPEG": encodePhoto(b, 4000, 3000), "48MP-JPEG": encodePhoto(b, 8000, 6000), "48MP-PNG": buildSamplePNG(8000, 6000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(readImageConcurrently(b, content), "peak-MB")
			}
		})
	}
}
