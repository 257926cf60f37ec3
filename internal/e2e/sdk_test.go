//go:build interop

package e2e

import (
	"encoding/json"
	"testing"
)

type sdkLists struct{ Tools, Prompts, Resources json.RawMessage }

// sdkReport is the JSON output of clients/sdk.mjs.
type sdkReport struct {
	Revision               string // only version 2 of the SDK reports the revision
	Before, After          sdkLists
	Loaded, Image, Refused toolResult
	Prompt                 struct {
		Messages []struct{ Content contentBlock }
	}
	Text, Blob struct {
		Contents []struct {
			Text string
			Blob []byte
		}
	}
}

func TestClientTypeScriptSDKListsAndLoadsSkills(t *testing.T) {
	t.Parallel()
	// The npm package name is "sdk" for SDK version 1, and "client" for version 2.
	for sdk, revision := range map[string]string{"sdk": "", "client": modern} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(sdk+" "+transport, func(t *testing.T) {
				t.Parallel()
				e := newTestEnv(t, interopSkills)
				e.writeFiles(e.skills, files{"../fresh/SKILL.md": formatSkill("fresh", "Fresh.")})
				var env []string
				if transport == "http" {
					server := e.startHTTPServer("serve", "--skills", e.skills)
					env = []string{"MCP_URL=" + server.url, "MCP_AUTHORIZATION=" + server.header.Get("Authorization")}
				}
				actual := parseJSON[sdkReport](t, []byte(e.runNodeModule(e.readFile("clients/sdk.mjs"), env, sdk, e.skills)))
				assertEqual(t, actual.Revision, revision)

				assertContains(t, string(actual.Before.Tools), "- fix-issue: About fix-issue.", "chart_generator")
				assertContains(t, actual.Loaded.Content[0].Text, "Fix this: <the login page>")
				assertImageShowsPage(t, actual.Image.Content[1].Data, 1)
				assertEqual(t, actual.Refused.IsError, true)

				assertContains(t, string(actual.Before.Prompts), `"kit:lint"`, `"release"`)
				assertContains(t, actual.Prompt.Messages[0].Content.Text, "校正: <この 文章>")

				assertContains(t, string(actual.Before.Resources), "skill://charts/SKILL.md")
				assertEqual(t, actual.Text.Contents[0].Text, interopSkills["charts/references/種類 1.md"])
				assertEqual(t, string(actual.Blob.Contents[0].Blob), interopSkills["charts/assets/sample.png"])

				assertNotContains(t, string(actual.Before.Tools)+string(actual.Before.Prompts)+string(actual.Before.Resources),
					"About fresh.")
				assertContains(t, string(actual.After.Tools), "- fresh: About fresh.")
				assertContains(t, string(actual.After.Prompts), `"fresh"`)
				assertContains(t, string(actual.After.Resources), "skill://fresh/SKILL.md")
			})
		}
	}
}
