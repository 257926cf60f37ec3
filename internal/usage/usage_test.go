package usage

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"skillmcp/internal/audit"
)

func getDay(day int) time.Time { return time.Date(2027, 1, day, 12, 0, 0, 0, time.UTC) }

// buildSampleLog returns a log with one event on each day, from January 1.
func buildSampleLog() string {
	var log []byte
	for i, event := range []audit.Event{
		{Action: "load", Skill: "議事録", Outcome: "ok", Commit: "aaaa"},
		{Action: "load", Skill: "議事録", Outcome: "ok", Commit: "aaaa", IsContinuation: true},
		{Action: "run", Skill: "議事録", Script: "sum.py", Outcome: "ok", Commit: "aaaa", ExitStatus: new(0)},
		{Action: "run", Skill: "議事録", Script: "sum.py", Outcome: "ok", Commit: "bbbb", ExitStatus: new(2)},
		{Action: "command", Skill: "議事録", Outcome: "failed", Commit: "bbbb"},
		{Action: "command", Outcome: "ok", ExitStatus: new(1)},
		{Action: "load", Skill: "pay", Outcome: "denied"},
		{Action: "load", Skill: "deploy", Outcome: "asked"},
		{Action: "read", Skill: "deploy", Outcome: "ok"},
		{Action: "read", Skill: "old", Outcome: "ok", IsMainFile: true},
		{Action: "load", Outcome: "unknown", MissingName: "invoice"},
		{Action: "load", Outcome: "unknown"},
		{Action: "search", Outcome: "ok", Query: "minutes"},
		{Action: "search", Outcome: "unknown", Query: "\x1b[2J\u202e"},
	} {
		log = append(log, event.FormatLine(getDay(i+1), "token:dev")...)
	}
	return string(log)
}

func buildReport(t *testing.T, counter Counter, log string) Report {
	t.Helper()
	if err := counter.ReadLog(strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	return counter.BuildReport([]string{"議事録", "pay", "deploy"})
}

func TestReportCountsEachUseOnce(t *testing.T) {
	expected := Report{
		FirstTime: getDay(1), LastTime: getDay(14), NeverLoaded: []string{"deploy", "pay"}, ServedCount: 3, SearchCount: 2,
		Skills: []Skill{
			{
				Name: "議事録", IsServed: true, Counts: Counts{1, 3, 2, 0, getDay(5)},
				Commits:        []Commit{{"bbbb", Counts{0, 2, 2, 0, getDay(5)}}, {"aaaa", Counts{1, 1, 0, 0, getDay(3)}}},
				FailureSources: []Frequency{{"(command)", 1}, {"sum.py", 1}},
			},
			{Name: "old", Loads: 1, LastTime: getDay(10), Commits: []Commit{}, FailureSources: []Frequency{}},
			{Name: "pay", IsServed: true, Denials: 1, Commits: []Commit{}, FailureSources: []Frequency{}},
		},
		MissingNames:  Misses{Count: 2, Texts: []Frequency{{"invoice", 1}}},
		EmptySearches: Misses{Count: 1, Texts: []Frequency{{"\x1b[2J\u202e", 1}}},
	}
	if actual := buildReport(t, Counter{}, buildSampleLog()); !reflect.DeepEqual(actual, expected) {
		t.Errorf("got      %+v\nexpected %+v", actual, expected)
	}
	recent := buildReport(t, Counter{Since: getDay(6)}, buildSampleLog())
	if !slices.Contains(recent.NeverLoaded, "議事録") || recent.FirstTime != getDay(7) {
		t.Errorf("Since did not exclude the earlier events: %+v", recent)
	}
}

func TestCollectedLogsGiveTheSameReport(t *testing.T) {
	log := buildSampleLog()
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = io.WriteString(writer, log)
	_ = writer.Close()
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(log, "\n", "\r\n"))
	var docker []byte
	for line := range strings.Lines(log) {
		wrapped, _ := json.Marshal(map[string]string{"log": line, "stream": "stdout", "time": "2030-01-01T00:00:00Z"})
		docker = append(append(docker, wrapped...), '\n')
	}
	for name, c := range map[string]struct {
		log          string
		skippedCount int
	}{
		"gzip":             {compressed.String(), 0},
		"PowerShell":       {utf16, 0},
		"byte order mark":  {"\ufeff" + log, 0},
		"no final newline": {strings.TrimSpace(log), 0},
		"prefix":           {strings.ReplaceAll(log, `{"time"`, `[pod/skillmcp-0/server] {"time"`), 0},
		"Docker":           {string(docker), 0},
		"standard error":   {"skillmcp serves 3 skills\n\n" + log + `{"level":"WARN","msg":"load"}` + "\n", 2},
		"spaces":           {strings.NewReplacer(`":`, `": `, `,"`, `, "`).Replace(log), 0},
		"nested value":     {log + `{"time":"2027-01-01T00:00:00Z","msg":"grant","outcome":"ok","grant":{"skill":"pay"}}`, 0},
		"truncated":        {log + log[:60], 1},
		"long line":        {strings.Repeat("x", 3*maxLineSize) + log[:strings.Index(log, "\n")+1] + log, 1},
	} {
		expected := buildReport(t, Counter{}, log)
		expected.SkippedLineCount = c.skippedCount
		if actual := buildReport(t, Counter{}, c.log); !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: got %+v\nexpected %+v", name, actual, expected)
		}
	}
	if err := new(Counter).ReadLog(strings.NewReader("name,count\ntea,1\n")); !errors.Is(err, errNoEvents) {
		t.Errorf("a file that is not a log gave %v", err)
	}
	if err := new(Counter).ReadLog(bytes.NewReader(compressed.Bytes()[:compressed.Len()/2])); err == nil {
		t.Error("a truncated gzip file gave no error")
	}
}

func TestTextHasNoControlCharacters(t *testing.T) {
	var output strings.Builder
	if err := buildReport(t, Counter{}, buildSampleLog()).PrintText(&output, false); err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{`"\x1b[2J\u202e"`, "議事録  failed: (command) 1, sum.py 1", "at bbbb", "old (not served)", "no name for 1"} {
		if !strings.Contains(output.String(), expected) {
			t.Errorf("the output lacks %q:\n%s", expected, &output)
		}
	}
}

func TestFrequencyTableIsBoundedAndKeepsFrequentTexts(t *testing.T) {
	const capacity = 50
	random := rand.New(rand.NewPCG(1, 2))
	var table frequencyTable
	expectedCounts := map[string]int{}
	for i := range 20_000 {
		text := fmt.Sprint("rare-", i)
		if random.IntN(3) == 0 {
			text = fmt.Sprint("usual-", random.IntN(5))
		}
		expectedCounts[text]++
		table.addText(text, capacity)
		if len(table.counts) > 2*capacity {
			t.Fatalf("the table has %d texts", len(table.counts))
		}
	}
	for _, frequency := range table.listFrequencies()[:5] {
		if !table.isPruned || !strings.HasPrefix(frequency.Text, "usual-") || frequency.Count != expectedCounts[frequency.Text] {
			t.Errorf("got %v, expected a usual text with the count %d", frequency, expectedCounts[frequency.Text])
		}
	}
}

func TestParseSince(t *testing.T) {
	now := getDay(31)
	for input, expected := range map[string]time.Time{"30d": getDay(1), "7日": getDay(24), "2027-01-02": getDay(2).Add(-12 * time.Hour), "": {}} {
		if actual, err := ParseSince(input, now); err != nil || !actual.Equal(expected) {
			t.Errorf("%q gave %v, %v; expected %v", input, actual, err, expected)
		}
	}
	if _, err := ParseSince("01/02/2027", now); err == nil {
		t.Error("an ambiguous date gave no error")
	}
}

func TestDecodeLineReversesFormatLineAndRejectsEveryPrefix(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "議", `"`, `\`, ",", "}", "{", ":", " ", "\n", "\u2028", "😀", `"msg":"run"`}
	generateText := func() (text string) {
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 200 {
		event := audit.Event{
			Action: "load", Outcome: "ok", Skill: generateText(), Script: generateText(), Commit: generateText(), Query: generateText(),
			MissingName: generateText(), ExitStatus: new(random.IntN(300) - 1), IsContinuation: random.IntN(2) == 0, IsMainFile: random.IntN(2) == 0,
		}
		data := bytes.TrimSpace(event.FormatLine(getDay(1), generateText()))
		if line := decodeLine(data); line == nil || !reflect.DeepEqual(line.Event, event) || !line.Time.Equal(getDay(1)) {
			t.Fatalf("%s gave %+v", data, line)
		}
		for end := range data {
			if decodeLine(data[:end]) != nil {
				t.Fatalf("the truncated line %s is an event", data[:end])
			}
		}
	}
}

func FuzzReadLog(f *testing.F) {
	f.Add(buildSampleLog())
	f.Fuzz(func(t *testing.T, log string) {
		var counter Counter
		_ = counter.ReadLog(strings.NewReader(log))
		var output strings.Builder
		if err := counter.BuildReport(nil).PrintText(&output, true); err != nil || strings.ContainsAny(output.String(), "\x1b\r\u009b") {
			t.Errorf("got %q, %v", output.String(), err)
		}
	})
}
