package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/config"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
	"skillmcp/internal/platformtest"
)

func startService(t *testing.T, files enginetest.Files) (*enginetest.Fixture, *Service) {
	f := enginetest.New(t, files)
	f.Startup.ServesHTTP = true
	service, err := NewService(t.Context(), f.Startup, nil)
	catalogtest.RequireNoError(t, err)
	return f, service
}

func listToolNames(service *Service) (names []string) {
	for _, definition := range service.ListTools(service.GetView(nil), 0) {
		names = append(names, definition.Name)
	}
	return names
}

func TestEveryRowIsComplete(t *testing.T) {
	_, service := startService(t, nil)
	for _, tool := range service.builtInTools {
		if tool.Name == "" || tool.Title == "" || tool.getDefinition(service.GetView(nil).Settings).Description == "" || tool.handler.runOperation == nil {
			t.Fatalf("the row %+v lacks a name, title, description or handler", tool)
		}
		if !slices.Contains(config.ToolNames, tool.Name) {
			t.Errorf("config.ToolNames lacks %s, so --exclude cannot name it", tool.Name)
		}
		params := listParams(tool.handler.requestType, true)
		for _, p := range params {
			if p.name == "" || p.jsonType == "" || p.description == "" {
				t.Errorf("the parameter %+v of %s lacks a name, type or description", p, tool.Name)
			}
		}
	}
	var names []string
	for _, tool := range service.builtInTools {
		names = append(names, tool.Name)
	}
	if slices.Sort(names); len(slices.Compact(names)) != len(service.builtInTools) {
		t.Errorf("the names are %v, expected a unique name for each row", names)
	}
}

func TestSharedServerHasOnlyEnabledTools(t *testing.T) {
	for serverFile, expected := range map[string]string{
		"version: 1":  "load_skill read_skill_file search_documents search_skills",
		"files: true": "create_file_link edit_file list_files load_skill pdf_to_images preview_file read_file read_skill_file search_documents search_skills write_file",
		"scripts: true": "create_file_link edit_file list_files load_skill pdf_to_images preview_file read_file read_skill_file run_skill_script " +
			"search_documents search_skills write_file",
		"commands: true": "create_file_link edit_file list_files load_skill pdf_to_images preview_file read_file read_skill_file run_command run_skill_script " +
			"search_documents search_skills write_file",
	} {
		if platformtest.IsWindows && strings.Contains(expected, "run_") { // A shared server runs nothing without the sandbox.
			continue
		}
		f, service := startService(t, enginetest.Files{enginetest.ServerFile: serverFile})
		service.builtInTools = append(service.builtInTools, builtInTool{Name: "without_predicate", handler: newHandler(formatRequest)})
		names := listToolNames(service)
		if actual := strings.Join(names, " "); actual != expected {
			t.Errorf("with %s the tools are %s, expected %s", serverFile, actual, expected)
		}
		caller, _ := enginetest.NewCaller("user:a")
		for _, tool := range service.builtInTools {
			if !slices.Contains(names, tool.Name) {
				result, err := service.CallTool(t.Context(), caller, tool.Name, nil, ops.Call{})
				f.CheckOutput(result.Text, err, "error: the server's operator has not enabled "+tool.Name)
			}
		}
	}
}

func TestTypedToolCannotTakeBuiltInName(t *testing.T) {
	f, service := startService(t, enginetest.Files{
		"skills/demo/SKILL.md":   enginetest.FormatSkill("demo", "Body"),
		"skills/demo/tools.yaml": "- {name: read_file, description: Reads., command: [cat]}",
		"project/a.txt":          "file content",
		enginetest.ConfigFile:    "ask: [demo]\nsandbox: false", // fails the typed tool call before a process starts
	})
	if names := listToolNames(service); !slices.Equal(names[len(names)-2:], []string{"write_file", "demo_read_file"}) {
		t.Errorf("the tools are %v, expected demo_read_file after the built-in tools", names)
	}
	result, err := service.CallTool(t.Context(), nil, "read_file", json.RawMessage(`{"path": "a.txt"}`), ops.Call{})
	f.CheckOutput(result.Text, err, "file content")
	result, err = service.CallTool(t.Context(), nil, "demo_read_file", json.RawMessage("{}"), ops.Call{})
	f.CheckOutput(result.Text, err, "error: the user must approve each run of the skill demo")
}

func TestCallToolUsesCallersView(t *testing.T) {
	f, service := startService(t, enginetest.Files{
		"skills/demo/SKILL.md":   enginetest.FormatSkill("demo", "Body"),
		"skills/demo/tools.yaml": "- {name: count, description: Counts., command: [wc]}",
		enginetest.ServerFile:    "scripts: true\nrules: [{for: ['user:guest'], deny: [demo]}]",
	})
	for name, expected := range map[string]string{"user:admin": "Body", "user:guest": `error: skill "demo" not found`} {
		caller, _ := enginetest.NewCaller(name)
		result, err := service.CallTool(t.Context(), caller, LoadSkillName, json.RawMessage(`{"name": "demo"}`), ops.Call{})
		f.CheckOutput(result.Text, err, expected)
	}
	guest, _ := enginetest.NewCaller("user:guest")
	_, err := service.CallTool(t.Context(), guest, "count", nil, ops.Call{})
	if _, ok := errors.AsType[*UnknownToolError](err); !ok {
		t.Errorf("the tool of a denied skill returned %v, expected an UnknownToolError", err)
	}
}

func TestSkillIndexShrinksToMaxSchemaSize(t *testing.T) {
	files := enginetest.Files{}
	for i := range 10 {
		files[fmt.Sprintf("skills/s%d/SKILL.md", i)] = enginetest.FormatSkill(fmt.Sprint("s", i), "Body", "when_to_use: "+strings.Repeat(`a"`, 300))
	}
	_, service := startService(t, files)
	for maxSize, expected := range map[int]struct{ min, max int }{0: {8000, 8500}, 5000: {4000, 5000}} {
		definitions := service.ListTools(service.GetView(nil), maxSize)
		schema := definitions[slices.IndexFunc(definitions, func(d Definition) bool { return d.Name == LoadSkillName })].Schema
		if len(schema) < expected.min || len(schema) > expected.max || !json.Valid(schema) || !strings.Contains(string(schema), "- s9: ") {
			t.Errorf("with the limit %d the schema has %d bytes, expected %+v and all skills", maxSize, len(schema), expected)
		}
	}
}
