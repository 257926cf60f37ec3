package engine_test

import (
	"testing"
	"testing/synctest"
	"time"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/engine"
	"skillmcp/internal/engine/enginetest"
)

func TestPartialViewServesRequestedSkillBeforeScanEnds(t *testing.T) {
	f := enginetest.Start(t, createSkills("a", "b", "c", "d"))
	partial, finishScan := f.Engine.RestartScan(2)
	checkNames(t, partial.Entries, "a b")
	f.CheckOutput(partial.GetIndex().Text, nil, "search_skills finds 2 more")
	view, _, err := partial.FindSkill("d", engine.Model)
	catalogtest.RequireNoError(t, err)
	checkNames(t, view.Entries, "a b d")
	if f.Engine.IsReady() || f.Engine.DescribeProgress() != "reading skills" {
		t.Errorf("during the scan IsReady is %t and the progress is %q", f.Engine.IsReady(), f.Engine.DescribeProgress())
	}
	finishScan()
	checkNames(t, partial.WaitForScan().Entries, "a b c d")
	checkNames(t, f.Engine.GetPartialView(nil).Entries, "a b c d")
	if !f.Engine.IsReady() || f.Engine.DescribeProgress() != "" {
		t.Errorf("after the scan IsReady is %t and the progress is %q", f.Engine.IsReady(), f.Engine.DescribeProgress())
	}
}

func TestPartialViewWaitsForScan(t *testing.T) {
	for name, c := range map[string]struct{ config, skill string }{
		"with a policy":       {"deny: [other]", "a"},
		"for an unknown name": {"version: 1", "unknown"},
		"for a pending skill in a directory with another name": {"version: 1", "renamed"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				files := createSkills("a", "b", "c")
				files["skills/d/SKILL.md"] = enginetest.FormatSkill("renamed", "Body")
				files[enginetest.ConfigFile] = c.config
				partial, finishScan := enginetest.Start(t, files).Engine.RestartScan(2)
				time.AfterFunc(time.Second, finishScan)
				view, _, _ := partial.FindSkill(c.skill, engine.Model)
				checkNames(t, view.Entries, "a b c renamed")
				time.Sleep(2 * time.Second)
			})
		})
	}
}

func TestUnknownNameSearchesNestedSkillsAfterCooldown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := enginetest.Start(t, createConditionalSkills())
		f.Engine.StartNestedSearchCooldown(time.Second)
		_, _, err := f.GetView().FindSkill("nested", engine.Model)
		f.CheckOutput("", err, `error: skill "nested" not found`)
		time.Sleep(time.Second)
		_, _, err = f.GetView().FindSkill("nested", engine.Model)
		catalogtest.RequireNoError(t, err)
	})
}
