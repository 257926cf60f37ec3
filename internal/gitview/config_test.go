package gitview

import "testing"

func TestAppendSettingKeepsOnlyAllowedSettings(t *testing.T) {
	for _, test := range []struct{ setting, expected string }{
		{"remote.my.fork.url\nhttps://token@example.com/a", "[remote \"my.fork\"]\nurl = \"https://example.com/a\"\n"},
		{"diff.noprefix", "[diff]\nnoprefix = \"true\"\n"},
		{"user.name\na\"\n[core]", "[user]\nname = \"a\\\"\\n[core]\"\n"},
		{"core.autocrlf\ninput", "[core]\nautocrlf = \"input\"\n"},
		{"alias.last\nlog -1", "[alias]\nlast = \"log -1\"\n"},
		{"filter.lfs.clean\ngit-lfs clean -- %f", "[filter \"lfs\"]\nclean = \"git-lfs clean -- %f\"\n"},
		{
			"filter.strip.clean\n/usr/bin/python3 -m nbstripout --keep-count",
			"[filter \"strip\"]\nclean = \"/usr/bin/python3 -m nbstripout --keep-count\"\n",
		},

		// These settings can contain credentials.
		{"http.extraheader\nAuthorization: token", ""},
		{"url.https://token@example.com/.insteadof\nex:", ""},
		{"credential.helper\nstore", ""},
		{"alias.up\n!curl -u me:pass", ""},
		{"alias.get\nclone -c http.extraHeader=token", ""},
		{"alias.get\nclone --config http.extraHeader=token", ""},
		{"filter.mask.clean\nsed s/token/x/", ""},
		{"filter.crypt.clean\nopenssl enc -k pass", ""},

		// These settings cause git to run a program or open another file.
		{"diff.submodule\nlog", ""},
		{"submodule.recurse\ntrue", ""},
		{"diff.external\nprogram", ""},
		{"diff.pdf.textconv\nprogram", ""},
		{"core.fsmonitor\nprogram", ""},
		{"include.path\n../other", ""},
	} {
		if actual := string(AppendSetting(nil, test.setting)); actual != test.expected {
			t.Errorf("AppendSetting(%q) = %q, expected %q", test.setting, actual, test.expected)
		}
	}
}
