package tempdir

import (
	"testing"

	"skillmcp/internal/faulttest"
)

func TestNameIsReusableAfterFailedCreation(t *testing.T) {
	parentDir, name := t.TempDir(), NewHiddenName()
	for freeCount := range 3 {
		faulttest.LimitDescriptors(t, freeCount, func() {
			if _, err := CreateNamed(parentDir, name); err == nil {
				t.Errorf("the creation succeeded with %d free descriptors", freeCount)
			}
		})
		dir, err := CreateNamed(parentDir, name)
		if err != nil {
			t.Fatalf("after a failure with %d free descriptors: %v", freeCount, err)
		}
		dir.Remove()
	}
}
