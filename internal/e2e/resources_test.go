package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"skillmcp/internal/platformtest"
)

var resourceSkills = files{
	"kit/SKILL.md": strings.ReplaceAll(formatSkill("kit", "Use $ARGUMENTS\n", "metadata: {since: 2026-01-02, mode: 0755}"),
		"\n", "\r\n"),
	"kit/assets/logo.png":      buildSamplePNG(8, 8),
	"kit/assets/form.pdf":      buildSamplePDF(1, 100, 100),
	"kit/references/手引 #1%.md": "\uFEFF手引\r\n",
	"kit/latin.txt":            "caf\xe9",
	"kit/empty.txt":            "",
	"kit/inner/SKILL.md":       formatSkill("inner", "Nested"),
}

func TestSkillsExtensionDigestsMatchResources(t *testing.T) {
	forEachTransport(t, resourceSkills, func(t *testing.T, c *client) {
		skills, _ := c.listItems("skills/list")
		assertEqual(t, c.listNames("skills/list"), "skill://inner/SKILL.md skill://kit/SKILL.md")
		kit := callMethod[struct{ Skill listItem }](c, "skills/get", object{"uri": "skill://kit/SKILL.md"}).Skill
		assertEqual(t, fmt.Sprint(kit), fmt.Sprint(skills[1]))
		assertEqual(t, fmt.Sprint(kit.Frontmatter), "map[description:About kit. metadata:map[mode:755 since:2026-01-02] name:kit]")
		assertEqual(t, len(kit.Resources), len(resourceSkills))
		for _, file := range kit.Resources {
			path, err := url.PathUnescape(strings.TrimPrefix(file.URI, "skill://"))
			requireNoError(t, err)
			data, _ := c.readResource(file.URI)
			assertEqual(t, data, resourceSkills[path])
			assertEqual(t, file.Size, len(data))
			assertEqual(t, file.Digest, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(data))))
		}
		for path, expected := range map[string]string{
			"SKILL.md": "text/markdown", "assets/logo.png": "image/png", "assets/form.pdf": "application/pdf",
		} {
			_, mime := c.readResource("skill://kit/" + path)
			assertEqual(t, mime, expected)
		}
	})
}

func TestSkillsExtensionServesFileOver10MiB(t *testing.T) {
	t.Parallel()
	const uri, size = "skill://big/a.bin", 10<<20 + 1
	e := newTestEnv(t, files{"big/SKILL.md": formatSkill("big", "Body"), "big/a.bin": strings.Repeat("a", size)})
	c := e.disableRaceDetector().connectBare()
	assertEqual(t, c.listNames("skills/list"), "skill://big/SKILL.md")
	line, _ := c.encodeRequest("resources/read", object{"uri": uri})
	assertEqual(t, len(c.exchangeMessages(line, nil)[0].Result) > size, true)
	c.name = "claude-code"
	assertContains(t, c.callExpectingInvalidParams("resources/read", object{"uri": uri}), "10 MiB")
}

func TestDirectoryReadListsResources(t *testing.T) {
	forEachTransport(t, resourceSkills, func(t *testing.T, c *client) {
		result := callMethod[struct {
			Resources              []listItem
			ResultType, CacheScope string
			TTLMs                  *int
		}](c, "resources/directory/read", object{"uri": "skill://kit"})
		assertEqual(t, result.ResultType+" "+result.CacheScope, "complete private")
		assertEqual(t, result.TTLMs != nil, true)
		assertEqual(t, len(result.Resources), 6)
		assertEqual(t, result.Resources[1].URI+" "+result.Resources[1].MimeType, "skill://kit/assets inode/directory")
		for _, uri := range []string{"skill://kit/SKILL.md", "skill://kit/none", "skill://none", "skill://kit/..", ""} {
			c.callExpectingInvalidParams("resources/directory/read", object{"uri": uri})
		}
	})
}

func TestUnknownResourceReturnsInvalidParams(t *testing.T) {
	forEachTransport(t, resourceSkills, func(t *testing.T, c *client) {
		for _, uri := range []string{
			"skill://none/SKILL.md", "skill://kit/none.md", "skill://kit/assets", "skill://kit/%zz", "file:///etc/passwd",
			"skill://inner/../SKILL.md", "skill://inner/%2e%2e/SKILL.md", "skill://kit//etc/passwd", "skill://kit/%2Fetc%2Fpasswd",
		} {
			for _, method := range []string{"resources/read", "skills/get"} {
				if reply := c.sendRequest(method, object{"uri": uri}); reply.Error == nil || reply.Error.Code != -32602 ||
					reply.Error.Data.URI != uri {
					t.Errorf("%s %s: %+v %.100s", method, uri, reply.Error, reply.Result)
				}
			}
		}
	})
}

func TestNonconformingSkillsAreOmittedOnlyFromExtension(t *testing.T) {
	t.Parallel()
	skills := files{
		"good/SKILL.md":   formatSkill("good", "Body"),
		"marked/SKILL.md": "\uFEFF" + formatSkill("marked", "Body"),
		"broken/SKILL.md": formatSkill("broken", "Body", "argument-hint: [a] [b]"),
		"校正/SKILL.md":     formatSkill("校正", "Body"),
		"big/SKILL.md":    formatSkill("big", "Body"),
	}
	for i := range 512 {
		skills[fmt.Sprintf("big/%d.txt", i)] = ""
	}
	c := newTestEnv(t, skills).connectBare()
	assertEqual(t, c.listNames("skills/list"), "skill://good/SKILL.md")
	for name, reason := range map[string]string{
		"marked": "byte-order mark", "broken": "not valid YAML", "校正": "lowercase", "big": "over 512 files",
	} {
		assertContains(t, c.callExpectingInvalidParams("skills/get", object{"uri": "skill://" + name + "/SKILL.md"}), reason)
		assertEqual(t, extractBody(c.loadSkill(name)), "Body")
		data, _ := c.readResource("skill://" + name + "/SKILL.md")
		assertEqual(t, data, skills[name+"/SKILL.md"])
	}
}

func TestListsFitInTwentyPages(t *testing.T) {
	t.Parallel()
	platformtest.SkipOnWine(t, "thousands of skills within the server's timeout")
	flat := files{}
	for i := range 10_100 {
		flat[fmt.Sprintf("s%05d.md", i)] = formatSkill(fmt.Sprintf("s%05d", i), "Body")
	}
	e := newTestEnv(t, flat).disableRaceDetector()
	defaultLimit := e.connectBare()
	raisedLimit := e.connectBare("--list-limit", "20000")
	for _, method := range []string{"prompts/list", "resources/list", "skills/list"} {
		for c, expected := range map[*client]int{defaultLimit: 5000, raisedLimit: len(flat)} {
			if method == "skills/list" && c == raisedLimit {
				continue // skills/list reads every file, which is slow
			}
			items, pages := c.listItems(method)
			distinct := map[string]bool{}
			for _, entry := range items {
				distinct[entry.Name+entry.URI] = true
			}
			if len(items) != expected || len(distinct) != expected || pages > 20 || pages < 2 {
				t.Errorf("%s: %d items, %d distinct, in %d pages; expected %d", method, len(items), len(distinct), pages, expected)
			}
		}
		for _, cursor := range []string{"junk", "LTE=", "!"} {
			defaultLimit.callExpectingInvalidParams(method, object{"cursor": cursor})
		}
	}
	assertEqual(t, extractBody(defaultLimit.getPrompt("s10099", nil)), "Body")
	data, _ := defaultLimit.readResource("skill://s10099/SKILL.md")
	assertEqual(t, data, flat["s10099.md"])
}
