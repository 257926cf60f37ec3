package gitview

import (
	"reflect"
	"testing"
)

func TestStateKeepsPathsThatAreNotUTF8(t *testing.T) {
	const shiftJISPath = "\x94\xe9\x96\xa7/\"key\".txt"
	saved := &store{dir: t.TempDir(), filter: &pathFilter{hiddenPaths: map[string]bool{shiftJISPath: true, "秘密": true}}}
	saved.Withheld = hiddenObjects{Kinds: map[string]objectKind{"abc": replacedBlob}, Overlaps: map[string]bool{shiftJISPath: false}}
	if err := saved.saveState(); err != nil {
		t.Fatal(err)
	}
	loaded := &store{dir: saved.dir, filter: &pathFilter{hiddenPaths: map[string]bool{}}}
	if err := loaded.loadState(); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(loaded.Withheld, saved.Withheld) || !reflect.DeepEqual(loaded.filter.hiddenPaths, saved.filter.hiddenPaths) {
		t.Errorf("loaded %+v, expected %+v", loaded.storeState, saved.storeState)
	}
}
