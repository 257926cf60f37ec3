package main

import (
	"strings"
	"testing"
)

func TestReportPrintsFailuresAndGroupsSkips(t *testing.T) {
	for name, test := range map[string]struct{ events, expected string }{
		"passing tests are silent": {`
{"Action":"output","Package":"p","Test":"TestA","Output":"    a_test.go:1: seed 0\n"}
{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Output":"PASS\n","OutputType":"frame"}
{"Action":"output","Package":"p","Output":"ok  \tp\t(cached)\n"}
{"Action":"pass","Package":"p"}`,
			"ok  \tp\t(cached)\n"},
		"failed and unfinished tests are printed": {`
{"Action":"output","Package":"p","Test":"TestA","Output":"=== RUN   TestA\n","OutputType":"frame"}
{"Action":"output","Package":"p","Test":"TestA","Output":"    a_test.go:1: wrong value\n"}
{"Action":"fail","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestB","Output":"panic: test timed out\n"}
{"Action":"fail","Package":"p"}`,
			"    a_test.go:1: wrong value\npanic: test timed out\n"},
		"build errors and plain text are printed": {`
{"Action":"build-output","ImportPath":"p","Output":"a.go:1: undefined: x\n"}
plain text`,
			"a.go:1: undefined: x\nplain text"},
		"skips are grouped by their last message": {`
{"Action":"output","Package":"p","Test":"TestB","Output":"    b_test.go:1: seed 0\n"}
{"Action":"output","Package":"p","Test":"TestB","Output":"    b_test.go:2: no git\n"}
{"Action":"output","Package":"p","Test":"TestA/x","Output":"    a_test.go:3: no git\n"}
{"Action":"output","Package":"p","Test":"TestC","Output":"    a_test.go:4: no data\n"}
{"Action":"output","Package":"p","Test":"TestC","Output":"        Download it.\n"}
{"Action":"output","Package":"p","Test":"TestB","Output":"--- SKIP: TestB (0.00s)\n","OutputType":"frame"}
{"Action":"skip","Package":"p","Test":"TestB"}
{"Action":"skip","Package":"p","Test":"TestA/x"}
{"Action":"skip","Package":"p","Test":"TestC"}
{"Action":"pass","Package":"p"}`,
			"\nSKIPPED (1): no data\n  Download it.\n    p.TestC\n\nSKIPPED (2): no git\n    p.TestA/x\n    p.TestB\n"},
	} {
		t.Run(name, func(t *testing.T) {
			var actual strings.Builder
			writeReport(&actual, strings.NewReader(strings.TrimSpace(test.events)))
			if actual.String() != test.expected {
				t.Errorf("report is %q, expected %q", &actual, test.expected)
			}
		})
	}
}
