package clientrules

import "testing"

func TestReadRulesAcceptWindowsPaths(t *testing.T) {
	parser := PathRuleParser{Home: `C:\home`, WorkingDirs: []string{`C:\project`}}
	for _, test := range []struct{ pattern, denied, allowed string }{
		{`//c/data/**`, `C:\Data\a`, `D:\data\a`},
		{`//c/**`, `c:\a`, `D:\a`},
		{`//c/**/.env`, `C:\a\.env`, `D:\a\.env`},
		{`//**/tax`, `D:\a\tax\b`, `D:\a\taxi`},
		{`//C:/data/**`, `C:\data\a`, `C:\x\data\a`},
		{`C:/data/*.csv`, `C:\data\a.csv`, `C:\data\a.txt`},
		{`C:\給与\**`, `C:\給与\a`, `C:\project\給与\a`},
		{`C:\data\`, `C:\data\a`, `C:\database\a`},
		{`.\private\**`, `C:\project\private\a`, `C:\private\a`},
		{`~\Documents\*.pdf`, `C:\home\Documents\a.pdf`, `C:\project\Documents\a.pdf`},
		{`./\[old\]/**`, `C:\project\[old]\a`, `C:\project\o\a`},
	} {
		rules, err := parser.ParseReadRules([]string{"Read(" + test.pattern + ")"}, nil, `C:\project\.claude\settings.json`)
		if err != nil || rules.Match(test.denied, false) == nil || rules.Match(test.allowed, false) != nil {
			t.Errorf("Read(%s) must deny %s and allow %s; error: %v", test.pattern, test.denied, test.allowed, err)
		}
	}
}
