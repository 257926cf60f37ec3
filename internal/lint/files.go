package lint

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/review"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// maxFiles bounds the number of files that are checked. It exceeds the file count of the largest public skill.
const maxFiles = 2000

// maxArchiveFileSize bounds the size of a file that is checked for secrets in an archive. It exceeds the size of any upload to Claude.
const maxArchiveFileSize = 64 << 20

var textExtensions = strings.Fields(".md .txt .csv .tsv .json .yaml .yml .toml .ini .html .xml .sql .py .sh .js .ts .rb .pl .ps1 .bat")

// checkFiles reports invalid encodings, invisible characters and secrets in the skill's files.
func (c *checker) checkFiles() {
	c.checkText(c.Path, c.source)
	if len(c.files) == maxFiles && !c.isInArchive {
		c.addFinding(1, Note, "size", fmt.Sprintf("only the first %d files of the skill were checked", maxFiles), "remove the files that it does not need")
	}
	for _, file := range c.files {
		if file.Name != skill.MainFile && (file.Size <= skill.MaxFileSize || c.isInArchive) {
			c.checkFile(file)
		}
	}
	if !c.Flat && !c.IsBundled() {
		c.checkSecretFiles()
	}
}

// checkFile reports the secrets in file, and its encoding and invisible characters if it is small enough for the model to read.
func (c *checker) checkFile(file safefs.Entry) {
	path := c.ResolvePath(file.Name)
	data, err := c.ReadFile(file.Name, maxArchiveFileSize)
	if err != nil {
		c.addFileFinding(path, 1, Warning, "secret", "the file was not checked for secrets: "+err.Error(), "check it yourself, or remove it")
		return
	}
	decoded, err := text.Decode(data)
	switch {
	case err == nil && len(data) <= skill.MaxFileSize:
		c.checkText(path, decoded)
	case err == nil:
		c.checkSecrets(path, decoded)
	default:
		c.checkSecrets(path, data)
		if bytes.IndexByte(data, 0) < 0 && slices.Contains(textExtensions, strings.ToLower(filepath.Ext(path))) {
			c.addFileFinding(path, text.NewFileError(path, err).Line, Warning, "unserved",
				"the file is not UTF-8, so the model cannot read it", "save the file as UTF-8")
		}
	}
}

// checkText reports the invisible characters and secrets in data, which is the UTF-8 content of the file at path.
func (c *checker) checkText(path string, data []byte) {
	if offset, r, count := review.FindInvisibleRunes(data); count > 0 {
		level := Warning
		if review.CanHideText(r) {
			level = Error
		}
		message := appendCount(fmt.Sprintf("the character %U is invisible, but the model reads it", r), count)
		c.addFileFinding(path, text.FindLineNumber(data, offset), level, "invisible", message,
			"delete the character, or write it as an escape sequence in code")
	}
	c.checkSecrets(path, data)
}
