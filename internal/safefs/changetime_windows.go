package safefs

import (
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

var queryAttributes = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtQueryAttributesFile")

// completeChangeTime reads the change time of path into v, because fs.FileInfo does not contain it. Without it, a copy that
// preserves the size and the modification time would have the same version. It keeps v if the file system has no change time.
func (v *FileVersion) completeChangeTime(path string) {
	if !filepath.IsAbs(path) {
		return
	}
	path = filepath.Clean(path)
	if sharePath, isOnShare := strings.CutPrefix(path, `\\`); isOnShare {
		path = `UNC\` + sharePath
	}
	name, err := windows.NewNTUnicodeString(`\??\` + path)
	if err != nil {
		return
	}
	object := windows.OBJECT_ATTRIBUTES{ObjectName: name, Attributes: windows.OBJ_CASE_INSENSITIVE}
	object.Length = uint32(unsafe.Sizeof(object))
	var info struct { // FILE_BASIC_INFORMATION
		_          [3]int64
		changeTime windows.Filetime
		_          uint64
	}
	status, _, _ := queryAttributes.Call(uintptr(unsafe.Pointer(&object)), uintptr(unsafe.Pointer(&info)))
	if status == 0 && info.changeTime != (windows.Filetime{}) {
		v.changeTime = max(v.changeTime, info.changeTime.Nanoseconds()) // The call does not follow a symlink.
	}
}
