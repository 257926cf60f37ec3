package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
	"gopkg.in/yaml.v3"

	"skillmcp/internal/text"
)

// The suffixes that follow the path of a caller's workspace in the paths of its other directories.
const (
	StateDirSuffix   = ".state"
	PackageDirSuffix = ".packages"
)

// The range of workspace-ttl. The minimum exceeds the clock differences between replicas, and rejects "6m" meant as six months.
const (
	MinWorkspaceTTL = time.Hour
	maxWorkspaceTTL = 100 * 365 * 24 * time.Hour
)

// ComputeCallerID returns the directory name of the workspace of the caller called name.
func ComputeCallerID(name string) string {
	hash := sha256.Sum256([]byte(name))
	return hex.EncodeToString(hash[:12])
}

// ListCallerDirs returns the persistent directories of the caller with id. root is the directory of all workspaces.
func ListCallerDirs(root, id string) []string {
	workspace := filepath.Join(root, id)
	return []string{workspace, workspace + StateDirSuffix, workspace + PackageDirSuffix}
}

// GetCallerTempDir returns the directory in serverTempDir for the temporary files of the caller with id.
func GetCallerTempDir(serverTempDir, id string) string {
	const maxNameLength = 16 // A Unix socket path is limited to about 100 bytes.
	return filepath.Join(serverTempDir, id[:min(len(id), maxNameLength)])
}

// decodeWorkspaceTTL sets p.WorkspaceTTL from n.
func (p *serverParser) decodeWorkspaceTTL(n *yaml.Node) (err error) {
	p.WorkspaceTTL, err = ParseDuration(n.Value)
	if err != nil || p.WorkspaceTTL < MinWorkspaceTTL {
		return fmt.Errorf("must be a duration from 1h to 100 years in weeks, days, hours or minutes, such as 30d or 12h, not %s; "+
			"omit the key to delete nothing", text.Quote(n.Value))
	}
	return nil
}

// ParseDuration parses a sequence of numbers with units, such as "30d", "1.5 hours", "1d 12h" or "30日".
// It rejects "M", which can mean months, and a sum above maxWorkspaceTTL.
func ParseDuration(input string) (time.Duration, error) {
	const day = 24 * time.Hour
	units := map[string]time.Duration{}
	for unit, names := range map[time.Duration]string{
		7 * day: "w week weeks 週 週間", day: "d day days 日 日間", time.Hour: "h hr hrs hour hours 時間",
		time.Minute: "m min mins minute minutes 分", time.Second: "s sec secs second seconds 秒",
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	term := regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*(\pL+)\s*`)
	var total float64
	for rest := width.Fold.String(input); rest != ""; {
		match := term.FindStringSubmatch(rest)
		if match == nil || match[2] == "M" || units[strings.ToLower(match[2])] == 0 {
			return 0, errors.New("expected a number and a unit")
		}
		count, _ := strconv.ParseFloat(match[1], 64) // An overflow results in infinity, which exceeds the maximum.
		total += count * float64(units[strings.ToLower(match[2])])
		rest = rest[len(match[0]):]
	}
	if total > float64(maxWorkspaceTTL) {
		return 0, errors.New("the duration is too long")
	}
	return time.Duration(total), nil
}
