package tools

import (
	"skillmcp/internal/config"
	"skillmcp/internal/ops/docsearch"
	"skillmcp/internal/ops/filelink"
	"skillmcp/internal/ops/filepreview"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/ops/pdfimages"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/ops/skillsearch"
)

// LoadSkillName is the name of the tool that loads a skill. The skill index is the description of its first parameter.
const LoadSkillName = "load_skill"

func isAlwaysEnabled(*config.Settings) bool { return true }

// buildToolTable returns the built-in tools. To add a tool, implement its operation in a subpackage of ops and add an entry here.
func (s *Service) buildToolTable() []builtInTool {
	return []builtInTool{{
		Name:   LoadSkillName,
		Title:  "Load a skill",
		Effect: ReadsOnly,
		Description: "Load a skill: tested instructions for one kind of task, with the list of its files. " +
			"Before you start a task, check the skills listed under name. If one fits, or the user names one, load it first and follow it. " +
			"A newer skill may not be listed, but it loads, and search_skills finds it.",
		handler:            newHandler(s.loadAndPrefetch),
		isEnabledIfShared:  isAlwaysEnabled,
		acceptsPartialView: true,
	}, {
		Name:   "search_skills",
		Title:  "Search skills",
		Effect: ReadsOnly,
		Description: "Find skills by keywords for the task, best first, among all that are installed. Search once for each part of a task. " +
			"Some skills apply only to certain files or directories and are not in load_skill's list: pass files to find those. " +
			"Load one with load_skill.",
		handler:            newHandler(skillsearch.SearchSkills),
		isEnabledIfShared:  isAlwaysEnabled,
		acceptsPartialView: true,
	}, {
		Name:               "read_skill_file",
		Title:              "Read a skill's file",
		Effect:             ReadsOnly,
		Description:        "Read a skill's file, as text in pages or as an image, or list its directory.",
		handler:            newHandler(s.Reader.ReadSkillFile),
		isEnabledIfShared:  isAlwaysEnabled,
		acceptsPartialView: true,
	}, {
		Name:               config.ScriptToolName,
		Title:              "Run a skill's script",
		Effect:             RunsCode,
		describe:           run.DescribeScriptTool,
		handler:            newHandler(s.Runner.RunScript),
		isEnabledIfShared:  (*config.Settings).AllowsScripts,
		acceptsPartialView: true,
	}, {
		Name:               config.CommandToolName,
		Title:              "Run a command",
		Effect:             RunsCode,
		describe:           s.Runner.DescribeCommandTool,
		handler:            newHandler(s.Runner.RunCommand),
		isEnabledIfShared:  isAlwaysEnabled,
		checkSettings:      s.Runner.CheckCommandSettings,
		acceptsPartialView: true,
	}, {
		Name:               config.InstallToolName,
		Title:              "Install packages",
		Effect:             RunsCode,
		Description:        "Install packages for later commands and scripts, in place of pip install and npm install.",
		handler:            newHandler(s.installer.InstallPackages),
		isEnabledIfShared:  isAlwaysEnabled,
		checkSettings:      s.Runner.CheckInstallListing,
		acceptsPartialView: true,
	}, {
		Name:   "search_documents",
		Title:  "Search documents",
		Effect: ReadsOnly,
		Description: "Find passages by their words in the Markdown, text, PDF and Office files of a directory or of a skill, " +
			"with the path and the lines, page, slide or sheet to cite.",
		handler:            newHandler(docsearch.New(s.Reader).SearchDocuments),
		isEnabledIfShared:  isAlwaysEnabled,
		acceptsPartialView: true,
	}, {
		Name:   "pdf_to_images",
		Title:  "Convert a PDF to images",
		Effect: CreatesFiles,
		Description: "Render the pages of a PDF as JPEG files in the workspace. " +
			"Returns their paths and shows the first few; read_file shows the others.",
		handler:           newHandler((&pdfimages.Converter{Reader: s.Reader}).ConvertPDF),
		isEnabledIfShared: (*config.Settings).AllowsFileTools,
	}, {
		Name:   PreviewFileName,
		Title:  "Preview a file",
		Effect: CreatesFiles,
		Description: "See how an HTML, SVG, PDF, Office or large image file looks, as images that are also saved. " +
			"For HTML it reports overflow, missing files and script errors. Use it to check what you made.",
		handler:           newHandler(filepreview.New(s.Reader, s.Runner).PreviewFile),
		isEnabledIfShared: (*config.Settings).AllowsFileTools,
	}, {
		Name:              "list_files",
		Title:             "List files",
		Effect:            ReadsOnly,
		Description:       "List a directory on the server's machine. With no argument, list the readable and writable directories.",
		handler:           newHandler(s.Reader.ListFiles),
		isEnabledIfShared: (*config.Settings).AllowsFileTools,
	}, {
		Name:   "read_file",
		Title:  "Read a file",
		Effect: ReadsOnly,
		Description: "Read a file in the project, the workspace or another allowed directory, as text in pages or as an image. " +
			"A PDF, Word, Excel or PowerPoint file is returned as Markdown.",
		handler:           newHandler(s.Reader.ReadFile),
		isEnabledIfShared: (*config.Settings).AllowsFileTools,
	}, {
		Name:              "write_file",
		Title:             "Write a file",
		Effect:            ReplacesFiles,
		Description:       "Write a file in the workspace or another writable directory. Returns its absolute path.",
		handler:           newHandler(files.WriteFile),
		isEnabledIfShared: (*config.Settings).AllowsFileTools,
	}, {
		Name:              "edit_file",
		Title:             "Edit a file",
		Effect:            ReplacesFiles,
		Description:       "Replace text in a file. Keeps its encoding and line endings, and returns the changed lines.",
		handler:           newHandler(s.Reader.EditFile),
		isEnabledIfShared: (*config.Settings).AllowsFileTools,
	}, {
		Name:              config.FileLinkToolName,
		Title:             "Create a file link",
		Effect:            CreatesFiles,
		Description:       "Create a temporary URL at which the user downloads a workspace file, or uploads one.",
		handler:           newHandler(s.Signer.CreateLink),
		isEnabledIfShared: (*config.Settings).AllowsFileTools,
		checkSettings:     filelink.CheckSettings,
	}}
}
