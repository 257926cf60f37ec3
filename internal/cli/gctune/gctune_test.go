package gctune

import "testing"

func TestGCPercentAddsFixedHeadroom(t *testing.T) {
	for _, test := range []struct {
		liveSize, headroom uint64
		isScanning         bool
		expected           int
	}{
		{0, personalGCHeadroom, false, 260},
		{16 << 20, personalGCHeadroom, false, 40},
		{16 << 20, personalGCHeadroom, true, 90},
		{16 << 20, sharedGCHeadroom, false, 210},
		{0, sharedGCHeadroom, false, maxGCPercent},
		{0, sharedGCHeadroom, true, maxGCPercent},
		{110 << 20, personalGCHeadroom, false, servingGCPercent},
		{110 << 20, personalGCHeadroom, true, scanGCPercent},
		{400 << 20, personalGCHeadroom, false, largeGCPercent},
	} {
		if actual := computeGCPercent(test.liveSize, test.headroom, test.isScanning); actual != test.expected {
			t.Errorf("%+v: the percentage is %d", test, actual)
		}
	}
}
