package usage

import (
	"bytes"
	"encoding/json/jsontext"
	"strconv"
	"strings"
	"time"

	"skillmcp/internal/audit"
)

// logLine is one decoded line of a log.
type logLine struct {
	audit.Event
	Time time.Time
	// wrapped is the original line, in the format in which Docker stores a container's output.
	wrapped string
}

// decodeLine returns the event in data, or nil if there is none. It ignores text before the JSON object,
// such as the prefix that "kubectl logs --prefix" or journalctl adds.
func decodeLine(data []byte) *logLine {
	start := bytes.IndexByte(data, '{')
	line := &logLine{}
	if start < 0 || !line.readObject(string(data[start+1:])) {
		return nil
	}
	if line.wrapped != "" {
		return decodeLine([]byte(line.wrapped))
	}
	if line.Action == "" || line.Outcome == "" || line.Time.IsZero() {
		return nil
	}
	return line
}

// readObject reads the members of a JSON object, up to its end or its first nested value. remaining is the text after the opening brace.
// It reports whether the object is complete. A general decoder takes several times as long, and the counted keys have no nested values.
func (l *logLine) readObject(remaining string) bool {
	for {
		key, afterKey, hasKey := cutScalar(remaining)
		rest, hasColon := strings.CutPrefix(afterKey, ":")
		rest = strings.TrimLeft(rest, " ")
		if !hasKey || !hasColon || rest == "" {
			return false
		}
		if rest[0] == '{' || rest[0] == '[' {
			return strings.HasSuffix(strings.TrimSpace(rest), "}")
		}
		value, rest, hasValue := cutScalar(rest)
		if !hasValue || rest == "" || rest[0] != ',' && rest[0] != '}' {
			return false
		}
		l.setField(key, value)
		if rest[0] == '}' {
			return true
		}
		remaining = rest[1:]
	}
}

// cutScalar returns the decoded string, or the text of the number or literal, at the start of s, and the text after it.
func cutScalar(s string) (value, rest string, ok bool) {
	s = strings.TrimLeft(s, " ")
	if !strings.HasPrefix(s, `"`) {
		end := strings.IndexAny(s, ",}")
		return s[:max(end, 0)], s[max(end, 0):], end > 0
	}
	value, rest, ok = strings.Cut(s[1:], `"`)
	if strings.IndexByte(value, '\\') < 0 {
		return value, rest, ok
	}
	decoder := jsontext.NewDecoder(strings.NewReader(s), jsontext.AllowInvalidUTF8(true))
	token, err := decoder.ReadToken()
	return token.String(), s[decoder.InputOffset():], err == nil
}

// setField stores value if key is a key of [audit.Event.FormatLine] that is counted.
func (l *logLine) setField(key, value string) {
	switch key {
	case "time":
		l.Time, _ = time.Parse(time.RFC3339Nano, value) // decodeLine rejects the zero time.
	case "msg":
		l.Action = value
	case "skill":
		l.Skill = value
	case "script":
		l.Script = value
	case "outcome":
		l.Outcome = value
	case "commit":
		l.Commit = value
	case "name":
		l.MissingName = value
	case "query":
		l.Query = value
	case "exit_status":
		if status, err := strconv.Atoi(value); err == nil {
			l.ExitStatus = &status
		}
	case "continued":
		l.IsContinuation = value == "true"
	case "main_file":
		l.IsMainFile = value == "true"
	case "log":
		l.wrapped = value
	}
}
