package supervisor

import (
	"bytes"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

// TestImportsInitializeEarly enforces the import rule in the package comment.
func TestImportsInitializeEarly(t *testing.T) {
	platformtest.RequireGoCommand(t)
	const format = `{{if .DepOnly}}{{.ImportPath}} {{.Standard}}{{end}}`
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", format, ".")
	cmd.Env = append(cmd.Environ(), "GOOS=linux")
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	dependencies := strings.Split(strings.TrimSpace(string(output)), "\n")
	if !slices.Contains(dependencies, "syscall true") {
		t.Fatalf("go list did not report package syscall:\n%s", output)
	}
	for _, line := range dependencies {
		importPath, isStandard, _ := strings.Cut(line, " ")
		if importPath == "unicode" || isStandard != "true" && importPath != "skillmcp/internal/record" {
			t.Errorf("package supervisor depends on %s, which delays its init function; see the package comment", importPath)
		}
	}
}

// TestPlanEncodingPreservesEveryField sets the fields by reflection, so that it fails if transferFields omits a new field.
func TestPlanEncodingPreservesEveryField(t *testing.T) {
	var expected, actual Plan
	fields := reflect.ValueOf(&expected).Elem()
	for i := range fields.NumField() {
		switch field := fields.Field(i).Addr().Interface().(type) {
		case *int:
			*field = 1000 + i
		case *string:
			*field = "\x00\xff" + strconv.Itoa(i)
		case *[]string:
			*field = []string{"", "日本 " + strconv.Itoa(i)}
		case *bool:
			*field = true
		case *[]Mask:
			*field = []Mask{{Dir: "/a"}, {Dir: "/b", VisiblePaths: []string{"/b/c", "/b/d"}, EmptyDirs: []string{"/b/e"}}}
		default:
			t.Fatalf("field type %T cannot be encoded", field)
		}
	}
	encoded := expected.Encode()
	if err := actual.Decode(bytes.NewReader(encoded)); err != nil || !reflect.DeepEqual(actual, expected) {
		t.Errorf("Decode = %+v, %v; expected %+v", actual, err, expected)
	}
	if new(Plan).Decode(bytes.NewReader(encoded[:len(encoded)-1])) == nil {
		t.Error("Decode accepted a truncated plan")
	}
}
