package skill

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/text"
)

func generateText(r *rand.Rand) string {
	pieces := []string{
		"word", "校正", " ", ": ", " #", "'", `"`, "[", "]", "{", "\n", "\n\n",
		"- ", "---", "true", "12", "*a", "&", `\`, "|", ">", "null", "😀",
	}
	var s strings.Builder
	for range 1 + r.IntN(12) {
		s.WriteString(pieces[r.IntN(len(pieces))])
	}
	return strings.TrimSpace(s.String())
}

func TestParseRoundTripsMarshaledYAML(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		description := generateText(r)
		userOnly := r.IntN(2) == 0
		front, err := yaml.Marshal(map[string]any{"name": "x", "description": description, "disable-model-invocation": userOnly})
		if err != nil || description == "" {
			continue
		}
		file := "---\n" + string(front) + "---\nBody\n"
		for _, encoded := range []string{file, "\uFEFF\r\n" + strings.ReplaceAll(file, "\n", "\r\n")} {
			doc, err := Parse([]byte(encoded))
			if err != nil || doc.Description != description || doc.UserOnly != userOnly || string(doc.Body) != "Body\n" || doc.Repairs != nil {
				t.Fatalf("Parse(%q) = %+v, %v", encoded, doc, err)
			}
		}
	}
}

func TestInvalidKeyDoesNotAffectOtherKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		extra := "extra: " + strings.ReplaceAll(generateText(r), "\n", " ")
		lines := []string{"name: x", "description: Plain.", "disable-model-invocation: true", extra}
		r.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		file := "---\n" + strings.Join(lines, "\n") + "\n---\nBody"
		doc, err := Parse([]byte(file))
		expected := Header{DeclaredName: "x", Description: "Plain.", UserOnly: true}
		if err != nil || !reflect.DeepEqual(doc.Header, expected) || string(doc.Body) != "Body" {
			t.Fatalf("Parse(%q) = %+v, %v", file, doc, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"---\nname: a\ndescription: Use when: b\narguments: [c, d]\n---\nBody",
		"---\nname: a\ndescription: >\n  b\nmetadata: &m {c: [1, 2]}\nhooks: *m\n---\n",
		"\xff\xfe-\x00-\x00-\x00\n\x00", "---\ndescription: \"open\nuser-invocable: no", "# Only a title",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := Parse(data)
		if lineErr, ok := errors.AsType[*text.LineError](err); err != nil && (!ok || lineErr.Line < 1) {
			t.Fatalf("error %v has no line number", err)
		}
		if err == nil && !utf8.Valid(doc.Body) {
			t.Fatalf("the body %q is not UTF-8", doc.Body)
		}
		if strict, err := ParseStrictFrontmatter(data); err == nil {
			if _, err := json.Marshal(strict); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestRepairsAreBounded(t *testing.T) {
	doc, err := Parse([]byte("---\npaths: " + strings.Repeat("[,", 6000) + "\n---\nBody"))
	if err != nil {
		t.Fatal(err)
	}
	if len(doc.Repairs) != maxRepairs+1 || !strings.Contains(doc.Repairs[maxRepairs].Cause, "not listed") {
		t.Errorf("got %d repairs, expected %d and a final note", len(doc.Repairs), maxRepairs)
	}
}

func TestRepairsHaveLineCauseAndFix(t *testing.T) {
	for _, c := range []struct {
		file       string
		line       int
		cause, fix string
	}{
		{"name: x\n---\nBody", 1, "no opening ---", "before the first key"},
		{"---\nname: x\n\nBody text.", 1, "no closing ---", "after the last key"},
		{"# Title\n---\nname: x\n---\nBody", 2, "before the title", "move the title"},
		{"---\nname: x\nname: y\n---\nBody", 3, "name is set twice", "remove one"},
		{"---\nname: x\ndescription: Use when: y\n---\nBody", 3, "description is not valid YAML", "in quotes"},
		{"---\nname: x\ndescription：y\n---\nBody", 3, "description is not valid YAML", "ASCII colon"},
		{"---\n[text\nname: x\n---\nBody", 2, "sets no key", "remove the line"},
		{"---\nuser-invocable: maybe\n---\nBody", 2, `"maybe" was read as false`, "true or false"},
		{"---\narguments: a a\n---\nBody", 2, "arguments is invalid", "arguments: from to"},
		{"---\npaths: 'src/['\n---\nBody", 2, "matches nothing", "close each bracket"},
		{"---\nmetadata: text\n---\nBody", 2, "metadata is not a plain mapping", "key: value"},
	} {
		doc, err := Parse([]byte(c.file))
		if err != nil || len(doc.Repairs) != 1 {
			t.Errorf("Parse(%q) = %+v, %v; expected one repair", c.file, doc, err)
			continue
		}
		repair := doc.Repairs[0]
		if repair.Line != c.line || !strings.Contains(repair.Cause, c.cause) || !strings.Contains(repair.Fix, c.fix) {
			t.Errorf("got %+v, expected %+v", repair, c)
		}
	}
}

func TestMalformedLineGivesOneRepairOnThatLine(t *testing.T) {
	for _, c := range []struct {
		keys string
		line int
		fix  string
	}{
		{"name: x\ndescription Greet someone", 3, "write description: Greet someone"},
		{"name: x\n\ndescription Greet someone", 4, "write description: Greet someone"},
		{"name: x\ndescription = Greet someone", 3, "write description: Greet someone"},
		{"name: x\ndescription; Greet someone", 3, "write description: Greet someone"},
		{"name: x\ndescription\u3000Greet someone", 3, "write description: Greet someone"},
		{"name: x\ndescription\n  Greet someone", 3, "write description:"},
		{"name: x\ndescription >\n  Greet\n  someone", 3, "write description: >"},
		{"name: x\n  description Greet someone", 3, "without indentation"},
		{"name x\ndescription: Greet someone", 2, "write name: x"},
		{"description: Greet someone\nname x", 3, "write name: x"},
		{"name: x\n  description: Greet someone", 3, "whitespace before description"},
		{"name: x\n\tdescription: Greet someone", 3, "whitespace before description"},
		{"name: x\n\u3000description: Greet someone", 3, "whitespace before description"},
		{"name: x\n description: >\n   Greet someone", 3, "whitespace before description"},
		{" name: x\ndescription: Greet someone", 2, "whitespace before name"},
		{"description: Greet someone\n  name: x", 3, "whitespace before name"},
		{"name: x\npaths:\n  - a\n  description: Greet someone", 5, "whitespace before description"},
		{"name: x\nmetadata:\n  a: b\n description: Greet someone", 5, "whitespace before description"},
		{"name: x\nauthor me\ndescription: Greet someone", 3, "remove the line"},
		{"name: x\ndescription: Greet\nsomeone", 4, "indent the line"},
		{"name: x\ndescription: Greet someone\nmetadata:\n\ta: b", 5, "ASCII spaces"},
		{"name: x\ndescription: Greet someone\nmetadata:\n  a: b\n  model: c: d\n  e: f", 6, "in quotes"},
	} {
		doc, err := Parse([]byte("---\n" + c.keys + "\n---\nBody"))
		if err != nil || len(doc.Repairs) != 1 || doc.Repairs[0].Line != c.line || !strings.Contains(doc.Repairs[0].Fix, c.fix) {
			t.Errorf("%q: got %+v, %v; expected one repair on line %d with %q", c.keys, doc.Repairs, err, c.line, c.fix)
		}
		if doc.DeclaredName != "x" || doc.Description != "Greet someone" || string(doc.Body) != "Body" {
			t.Errorf("%q: got %+v and the body %q", c.keys, doc.Header, doc.Body)
		}
	}
}

func TestRestrictionWithoutColonApplies(t *testing.T) {
	doc, err := Parse([]byte("---\ndescription: Ship it.\ndisable-model-invocation true\n---\nBody"))
	if err != nil || !doc.UserOnly || doc.Description != "Ship it." {
		t.Errorf("got %+v, %v", doc, err)
	}
}

func TestUnclosedFrontmatterGivesOneRepair(t *testing.T) {
	for _, body := range []string{"", "Say hello.\n", "# Greet\nSay hello.\n", "# Greet\n\nNote: a\n\n---\n\nMore.\n", "挨拶する。\n"} {
		for _, separator := range []string{"", "\n"} {
			doc, err := Parse([]byte("---\nname: x\ndescription: Greet someone\n" + separator + body))
			if err != nil || len(doc.Repairs) != 1 || doc.Repairs[0].Fix != errNotClosed.Fix || doc.Description != "Greet someone" {
				t.Errorf("%q: got %+v, %v", separator+body, doc, err)
			}
			if string(doc.Body) != body {
				t.Errorf("%q: got the body %q", separator+body, doc.Body)
			}
		}
	}
}

func TestUnclosedFrontmatterEndsBeforeYAMLExample(t *testing.T) {
	const body = "Apply this:\n\n```yaml\nmetadata:\n  name: a\n---\nkind: b\n```\n"
	doc, err := Parse([]byte("---\nname: x\n\n" + body))
	if err != nil || len(doc.Repairs) != 1 || doc.Repairs[0].Fix != errNotClosed.Fix || string(doc.Body) != body {
		t.Errorf("got %+v, %v", doc, err)
	}
}

func TestParseErrorsHaveCauseAndFix(t *testing.T) {
	for file, expectedCause := range map[string]string{
		" \n":                        "the file is empty",
		"---\na: &a [*a]\n---\nBody": "deeper than 32 levels",
		"---\na: " + strings.Repeat("x", maxFrontmatterSize) + "\n---\nBody": "over the limit of 64 KiB",
	} {
		_, err := Parse([]byte(file))
		lineErr, ok := errors.AsType[*text.LineError](err)
		if !ok || !strings.Contains(lineErr.Cause, expectedCause) || lineErr.Fix == "" {
			t.Errorf("Parse(%.30q) returned %v, expected %q and a fix", file, err, expectedCause)
		}
	}
}
