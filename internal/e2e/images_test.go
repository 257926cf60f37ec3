package e2e

import (
	"bytes"
	"image"
	"image/jpeg"
	"testing"
)

func TestCorruptImageIsRejected(t *testing.T) {
	t.Parallel()
	var photo bytes.Buffer
	requireNoError(t, jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 600, 400)), nil))
	drawing := buildSamplePNG(600, 400)
	e := newTestEnv(t, files{
		"x/SKILL.md": "X", "x/copy.sh": `cd "$CLAUDE_SKILL_DIR/images"; for name in *; do cp "$name" "$SKILLMCP_WORKSPACE/$name"; done`,
		"x/images/half.png": drawing[:len(drawing)/2], "x/images/half.jpg": photo.String()[:photo.Len()/2],
		"x/images/empty.gif": "", "x/images/page.webp": "<html>", "x/images/whole.jpg": drawing,
	})
	c := e.connectBare()
	result := c.callTool("run_skill_script", object{"skill": "x", "script": "copy.sh"})
	if len(result.Content) != 2 {
		t.Fatalf("the content is %+v, expected a text and an image", result.Content)
	}
	assertEqual(t, result.Content[1].MimeType, "image/png")
	for _, name := range []string{"half.png", "half.jpg", "empty.gif", "page.webp"} {
		assertContains(t, result.Content[0].Text, "cannot show "+e.workspace+"/"+name)
	}
	for _, name := range []string{"half.png", "half.jpg"} {
		assertContains(t, c.callExpectingError("read_file", object{"path": name}), name, "damaged")
		assertContains(t, c.callExpectingError("read_skill_file", object{"skill": "x", "path": "images/" + name}), "damaged")
	}
}
