// Package skills contains the skills that are built into the binary.
package skills

import "embed"

// Bundled contains one directory for each skill, without its tests and evals. The patterns list each skill explicitly,
// so that a build never includes a skill that a user has copied into this directory.
// A directory pattern skips names that start with "_", such as __pycache__, so "*.py" adds such modules.
//
//go:embed code-reviewer/SKILL.md code-reviewer/tools.yaml code-reviewer/references code-reviewer/scripts
//go:embed data-analyzer/SKILL.md data-analyzer/tools.yaml data-analyzer/references data-analyzer/assets
//go:embed data-analyzer/scripts data-analyzer/scripts/*.py
//go:embed default/SKILL.md default/tools.yaml default/scripts
//go:embed doc-generator/SKILL.md doc-generator/references doc-generator/assets doc-generator/scripts
//go:embed frontend-design/SKILL.md frontend-design/references
//go:embed knowledge-search/SKILL.md knowledge-search/references
//go:embed slide-converter/SKILL.md slide-converter/references slide-converter/assets slide-converter/scripts
//go:embed text-proofreading/SKILL.md text-proofreading/tools.yaml text-proofreading/references text-proofreading/scripts
var Bundled embed.FS
