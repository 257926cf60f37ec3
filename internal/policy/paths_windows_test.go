package policy

import "testing"

// The rules only compare text, so the test does not access a share.
func TestPathRulesMatchOnNetworkShare(t *testing.T) {
	rules := PathRules{
		NewPathRule("relative", `\\host\share\project`, []string{"private"}),
		NewPathRule("absolute", `\`, []string{"/host/share/tax"}),
	}
	for path, expected := range map[string]bool{
		`\\host\share\project\private\a`: true, `\\HOST\share\tax\a`: true, `\\host\share\project\a`: false, `\\host\public\tax\a`: false,
	} {
		if actual := rules.Match(path, false) != nil; actual != expected {
			t.Errorf("%s is denied: %t, expected %t", path, actual, expected)
		}
	}
}
