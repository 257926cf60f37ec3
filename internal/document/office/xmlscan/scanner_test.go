package xmlscan

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

// describeNodes writes the element structure, the attribute "id" and the text.
func describeNodes(scanner *Scanner, out *strings.Builder) {
	for name := range scanner.Nodes() {
		if name == TextNode {
			out.WriteString(scanner.GetData())
			continue
		}
		fmt.Fprintf(out, "{%s %s|", name, scanner.GetString("id"))
		describeNodes(scanner, out)
		out.WriteString("}")
	}
}

func describeInput(reader io.Reader, sizeHint int) (string, error) {
	var out strings.Builder
	scanner := New(reader, sizeHint)
	describeNodes(scanner, &out)
	return out.String(), scanner.Err()
}

func describeWithStandardLibrary(t *testing.T, input string) string {
	var out strings.Builder
	for decoder := xml.NewDecoder(strings.NewReader(input)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return out.String()
		} else if err != nil {
			t.Fatalf("encoding/xml rejects %q: %v", input, err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			id := ""
			for _, attribute := range token.Attr {
				if attribute.Name.Local == "id" {
					id = attribute.Value
				}
			}
			fmt.Fprintf(&out, "{%s %s|", token.Name.Local, id)
		case xml.EndElement:
			out.WriteString("}")
		case xml.CharData:
			out.Write(token)
		}
	}
}

func generateElement(random *rand.Rand, depth int) string {
	choose := func(options ...string) string { return options[random.IntN(len(options))] }
	name := choose("a", "w:p", "table-row", "x:t2", "名前")
	tag := "<" + name + choose("", ` id="1"`, ` b='>"/' r:id = 'x&amp;y&#x3042;'`, "\n c=\"\"\t", ` id="`+strings.Repeat("z", 100)+`"`)
	if depth == 0 || random.IntN(4) == 0 {
		return tag + "/>"
	}
	content := ""
	for range random.IntN(5) {
		content += choose("x", "日本語 > &lt;&#65;&quot;&apos;", "<![CDATA[<a>&amp;]]>", "<!-- <b> -->", "<?c > ?>", "") + generateElement(random, depth-1)
	}
	return tag + ">" + content + "</" + name + choose(">", " >")
}

func TestScannerMatchesStandardLibraryAtAnyBufferSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		input := generateElement(random, 3)
		actual, err := describeInput(iotest.HalfReader(strings.NewReader(input)), random.IntN(200))
		if expected := describeWithStandardLibrary(t, input); err != nil || actual != expected {
			t.Fatalf("input %q gives %q, %v; expected %q", input, actual, err, expected)
		}
	}
}

func TestIteratorsSkipUnreadContent(t *testing.T) {
	scanner := New(strings.NewReader(`<r><a><b/></a><c>1<d>2</d></c><e id="x" r:id="y"><f><g/></f><h/></e></r>`), 0)
	var visited []string
	for range scanner.Children() {
		for name := range scanner.Children() {
			visited = append(visited, name)
			switch name {
			case "c":
				visited = append(visited, scanner.ReadText())
			case "e":
				visited = append(visited, scanner.GetPrefixed("id"))
				for name := range scanner.Descendants() {
					visited = append(visited, name)
					scanner.Skip()
				}
			}
		}
	}
	if actual := strings.Join(visited, " "); actual != "a c 12 e y f h" {
		t.Errorf("visited %q", actual)
	}
}

func TestScannerReportsInvalidInput(t *testing.T) {
	for input, expected := range map[string]string{
		"<a><b>text": "ends inside the element <b>", "<a></b>": "</b> has no matching", "<a b=c>": "invalid attribute", "<>": "no name",
		strings.Repeat("<a>", MaxDepth+1): "nested more than",
	} {
		if _, err := describeInput(strings.NewReader(input), 0); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("input %.20q gives %v, expected %q", input, err, expected)
		}
	}
}

func TestScannerDoesNotExpandDeclaredEntities(t *testing.T) {
	actual, err := describeInput(strings.NewReader(`<!DOCTYPE a [<!ENTITY e "value">]><a>&e;</a>`), 0)
	if err != nil || !strings.HasSuffix(actual, "{a |&e;}") {
		t.Errorf("got %q, %v", actual, err)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(generateElement(rand.New(rand.NewPCG(3, 4)), 3)))
	f.Add([]byte("<a><![CDATA[x]]><!--y--></a>"))
	f.Fuzz(func(t *testing.T, input []byte) {
		expected, expectedErr := describeInput(bytes.NewReader(input), len(input))
		actual, err := describeInput(bytes.NewReader(input), 0)
		if actual != expected || (err == nil) != (expectedErr == nil) {
			t.Errorf("a small buffer gives %q, %v; a large one gives %q, %v", actual, err, expected, expectedErr)
		}
	})
}
