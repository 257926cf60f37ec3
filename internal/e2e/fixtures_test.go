package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"crypto/rc4" //nolint:staticcheck // old PDF encryption uses RC4
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io/fs"
	"strings"
	"testing"
)

// pageColors contains the background colors that [buildSamplePDF] cycles through, so that tests can identify a rendered page.
var pageColors = []color.RGBA{{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}, {255, 255, 0, 255}}

// buildSamplePDF returns a PDF whose page count is pages and whose page size is width by height points.
func buildSamplePDF(pages, width, height int) string {
	var kids []string
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", ""}
	for i := range pages {
		c := pageColors[i%len(pageColors)]
		stream := fmt.Sprintf("%d %d %d rg 0 0 %d %d re f 0 g BT /F 9 Tf 4 4 Td (Page %d) Tj ET", c.R/255, c.G/255, c.B/255, width, height,
			i+1)
		kids = append(kids, fmt.Sprintf("%d 0 R", len(objects)+1))
		objects = append(objects,
			fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 %d %d] /Contents %d 0 R /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>", width, height, len(objects)+2),
			formatPDFStream(stream))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", pages, strings.Join(kids, " "))
	return assemblePDF(objects...)
}

// assemblePDF returns a PDF of objects, numbered from 1. The first object must be the catalog.
func assemblePDF(objects ...string) string {
	var file, table strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<< /Size %[2]d /Root 1 0 R >>\nstartxref\n%[4]d\n%%%%EOF\n", &file,
		len(objects)+1, &table, file.Len())
}

// buildEncryptedPDF returns a PDF with one blank page, encrypted with 40-bit RC4. The key derives from the raw bytes of password.
func buildEncryptedPDF(password string) string {
	const padding = "\x28\xBF\x4E\x5E\x4E\x75\x8A\x41\x64\x00\x4E\x56\xFF\xFA\x01\x08\x2E\x2E\x00\xB6\xD0\x68\x3E\x80\x2F\x0C\xA9\xFE\x64\x53\x69\x7A"
	owner := strings.Repeat("o", 32)
	check := []byte(padding)
	key := md5.Sum([]byte((password + padding)[:32] + owner + "\xFC\xFF\xFF\xFF" + "id"))
	cipher, _ := rc4.NewCipher(key[:5])
	cipher.XORKeyStream(check, check)
	return strings.Replace(buildOnePagePDF("", "", ""), "/Root",
		fmt.Sprintf("/ID [(id) (id)] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U <%X> >> /Root", owner, check), 1)
}

func formatPDFStream(content string) string {
	return fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content)
}

// buildSamplePNG returns an image of width by height pixels, filled with the color of page 1 of [buildSamplePDF].
func buildSamplePNG(width, height int) string {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.NewUniform(pageColors[0]), image.Point{}, draw.Src)
	var out bytes.Buffer
	_ = png.Encode(&out, img)
	return out.String()
}

// assertImageShowsPage decodes data, checks that its color is the [pageColors] entry for page, and returns the image dimensions.
func assertImageShowsPage(tb testing.TB, data []byte, page int) image.Point {
	tb.Helper()
	img, _, err := image.Decode(bytes.NewReader(data))
	requireNoError(tb, err)
	size := img.Bounds().Size()
	actual := color.RGBAModel.Convert(img.At(size.X/2, size.Y/4)).(color.RGBA)
	expected := pageColors[(page-1)%len(pageColors)]
	isDifferent := func(a, b uint8) bool { return max(a, b)-min(a, b) > 8 }
	if isDifferent(actual.R, expected.R) || isDifferent(actual.G, expected.G) || isDifferent(actual.B, expected.B) {
		tb.Errorf("page %d has color %v, expected %v", page, actual, expected)
	}
	return size
}

// generateVerboseSkills returns n skills whose long descriptions contain characters that JSON escapes.
func generateVerboseSkills(n int) files {
	skills := files{}
	for i := range n {
		name := fmt.Sprint("wordy-", i)
		skills[name+"/SKILL.md"] = "---\nname: " + name + "\ndescription: " + strings.Repeat(`Use for "this" 仕事. `, 15) + "\n---\nBody.\n"
	}
	return skills
}

// formatSkill returns a valid SKILL.md with name, body and the additional frontmatter lines.
func formatSkill(name, body string, frontmatter ...string) string {
	lines := append([]string{"---", "name: " + name, "description: About " + name + "."}, frontmatter...)
	return strings.Join(lines, "\n") + "\n---\n" + body
}

// formatDescribedSkill returns a SKILL.md with description and body, but no name.
func formatDescribedSkill(description, body string) string {
	return "---\ndescription: " + description + "\n---\n" + body
}

// generateSkills returns n valid skills named skill-00000, skill-00001 and so on.
func generateSkills(n int) files {
	skills := files{}
	for i := range n {
		name := fmt.Sprintf("skill-%05d", i)
		skills[name+"/SKILL.md"] = formatSkill(name, "Body of "+name)
	}
	return skills
}

// generateSkillsInDirs returns one skill for each of dirs. Each skill's body is its directory path.
func generateSkillsInDirs(dirs ...string) files {
	skills := files{}
	for _, dir := range dirs {
		skills[dir+"/SKILL.md"] = dir
	}
	return skills
}

var oneSkill = files{"x/SKILL.md": formatSkill("x", "Body")}

type zipEntry struct {
	name, content string
	mode          fs.FileMode
}

// buildZip returns an uncompressed zip archive that contains entries. It does not set the UTF-8 flag for entry names.
func buildZip(tb testing.TB, entries ...zipEntry) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, NonUTF8: true}
		header.SetMode(e.mode | 0o644)
		file, err := archive.CreateHeader(header)
		requireNoError(tb, err)
		fmt.Fprint(file, e.content)
	}
	requireNoError(tb, archive.Close())
	return data.String()
}
