package lockfile

import "testing"

func TestCompareArchives(t *testing.T) {
	const releases = "https://example.com/o/r/releases/download/"
	for _, test := range []struct {
		older, newer               string
		hasSameStem, hasSameOrigin bool
	}{
		{"/d/check-1.0.0.skill", "/d/check-1.1.0.skill", true, true},
		{"/d/check.skill", "/d/check (1).skill", true, true},
		{"/d/check_v2.zip", "/d/Check-2.1.0-rc.1.tar.gz", true, true},
		{"/d/校正-20260101.zip", "/d/校正-2026-02-01.zip", true, true},
		{releases + "v1.0/check.skill", releases + "v1.1/check.skill", true, true},
		{"/d/check-1.0.0.skill", "/e/check-1.1.0.skill", true, false},
		{"https://example.com/v1/check.skill", "https://example.com/v2/check.skill", true, false},
		{"https://example.com/projects/12/check.skill", "https://example.com/projects/13/check.skill", true, false},
		{releases + "v1/check.skill", "https://example.com/fork/r/releases/download/v2/check.skill", true, false},
		{"/d/v1.zip", "/e/v2.zip", false, false},
		{"/d/form-1040.zip", "/d/form-1099.zip", false, false},
		{"/d/check-1.0.0.skill", "/d/checker-1.1.0.skill", false, false},
	} {
		hasSameStem, hasSameOrigin := Source{Kind: Archive, From: test.newer}.CompareArchives(Source{Kind: Archive, From: test.older})
		if hasSameStem != test.hasSameStem || hasSameOrigin != test.hasSameOrigin {
			t.Errorf("%+v: got %t, %t", test, hasSameStem, hasSameOrigin)
		}
	}
}
