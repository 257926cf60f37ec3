package environ

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func TestLookupDistinguishesEmptyFromUnset(t *testing.T) {
	env := &Env{Variables: []string{"A=1=2", "EMPTY=", "MALFORMED", "=C:=hidden", "A=duplicate"}}
	for _, test := range []struct {
		name, expected string
		isSet          bool
	}{
		{"A", "1=2", true},
		{"EMPTY", "", true},
		{"empty", "", runtime.GOOS == "windows"},
		{"MALFORMED", "", false},
		{"UNSET", "", false},
		{"", "", false},
	} {
		actual, isSet := env.Lookup(test.name)
		if actual != test.expected || isSet != test.isSet || env.Get(test.name) != test.expected {
			t.Errorf("Lookup(%q) = %q, %t; expected %q, %t", test.name, actual, isSet, test.expected, test.isSet)
		}
	}
}

func TestListVariablesReturnsIndependentSlices(t *testing.T) {
	env := &Env{Variables: append(make([]string, 0, 4), "A=1")}
	first := env.ListVariables("B=1")
	second := env.ListVariables("B=2")
	if !slices.Equal(first, []string{"A=1", "B=1"}) || !slices.Equal(second, []string{"A=1", "B=2"}) {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestMakeAbsoluteUsesWorkingDir(t *testing.T) {
	dir := t.TempDir()
	for _, test := range []struct{ workingDir, path, expected string }{
		{dir, ".", dir},
		{dir, "a/../b", filepath.Join(dir, "b")},
		{"", dir + "/a/..", dir},
		{"", "a", ""},
	} {
		actual, err := (&Env{WorkingDir: test.workingDir}).MakeAbsolute(test.path)
		if actual != test.expected || (err != nil) != (test.expected == "") {
			t.Errorf("%+v: got %q, %v", test, actual, err)
		}
	}
}

func TestLookPathSearchesOnlyAbsoluteDirsOfEnv(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "bin", "tool.exe")
	err := errors.Join(os.Mkdir(filepath.Dir(program), 0o755), os.WriteFile(program, nil, 0o755))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for _, test := range []struct{ searchPath, name, expected string }{
		{dir + string(os.PathListSeparator) + filepath.Dir(program), "tool.exe", program},
		{"bin", "tool.exe", ""},
		{"", "go", ""},
		{"", program, program},
	} {
		actual, err := (&Env{Variables: []string{"PATH=" + test.searchPath}}).LookPath(test.name)
		if actual != test.expected || errors.Is(err, exec.ErrNotFound) != (test.expected == "") {
			t.Errorf("%+v: got %q, %v", test, actual, err)
		}
	}
}

func TestCaptureCopiesProcessEnvironment(t *testing.T) {
	t.Setenv("CAPTURED", "before")
	env := Capture()
	t.Setenv("CAPTURED", "after")
	if env.Get("CAPTURED") != "before" || !filepath.IsAbs(env.WorkingDir) {
		t.Errorf("got the value %q and the working directory %q", env.Get("CAPTURED"), env.WorkingDir)
	}
}
