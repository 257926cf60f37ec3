package numfmt

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

type formatCase struct {
	code     string
	value    float64
	expected string
}

func TestAppendNumber(t *testing.T) {
	const accounting = `_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`
	for _, test := range []formatCase{
		{"General", 0.30000000000000004, "0.3"}, {"General", -1234.5, "-1234.5"}, {"General", 1.5e20, "1.5E+20"}, {"General", 0.00012, "0.00012"},
		{"General", 1.0 / 3, "0.333333333333333"}, {"General", 2.9999999999999996, "3"}, {`G/標準"円"`, 5, "5円"}, {"@", 12, "12"},
		{"0.00", 1.005, "1.01"}, {"0", 2.5, "3"}, {"0.0", -0.01, "0.0"}, {"0.0", 99.96, "100.0"}, {"#.##", 0.5, ".5"}, {".00", 12.3, "12.30"},
		{"#,##0", -1234567, "-1,234,567"}, {"#,##0,", 1234567, "1,235"}, {`0.0,,"M"`, 1234567, "1.2M"}, {"000-0000", 600042, "060-0042"},
		{"0.0%", 0.0725, "7.3%"}, {"0%", 0, "0%"}, {"0.00E+00", 12345, "1.23E+04"}, {"0.0E+00", 0.000999, "1.0E-03"}, {"##0.0E+0", 12345, "12.3E+3"},
		{"# ?/?", 2.5, "2 1/2"}, {"# ??/??", math.Pi, "3 1/7"}, {"?/8", 1.25, "10/8"}, {"# ?/?", -0.75, "-3/4"}, {"# ?/?", 3, "3"}, {"# ?/10", 0.3, "3/10"},
		{`"¥"#,##0;[Red]"▲"#,##0`, -1200, "▲1,200"}, {"[$€-407]#,##0.00", -3, "-€3.00"}, {accounting, -5, "$(5.00)"}, {accounting, 0, "$-"},
		{`[>=1000]0,"K";[<0]"minus "0;0`, 2500, "3K"}, {`[>=1000]0,"K";[<0]"minus "0;0`, -4, "minus 4"}, {`[=1]"yes";[=0]"no";General`, 7, "7"},
		{"# ? / ?", 2.5, "2 1/2"}, {"#,##0/月", 1200, "1,200/月"}, {"0.0E+#", 5, "5.0E+0"}, {"[<-10]0", -11, "-11"},
		{"0;-0;;@", 0, ""}, {"yyyy/m/d", 45383, "2024/4/1"}, {"yyyy-mm-dd", 59, "1900-02-28"}, {"yyyy-mm-dd", 61, "1900-03-01"},
		{"ddd, mmm d yy", 45383, "Mon, Apr 1 24"}, {"h:mm:ss AM/PM", 0.5, "12:00:00 PM"}, {"mm:ss.0", 61.25 / 86400, "01:01.3"},
		{"m/d h:mm", 45383.9999999, "4/2 0:00"}, {"[h]:mm", 1.5, "36:00"}, {"[mm]:ss", 0.05, "72:00"}, {"yyyy", -1, "-1"},
		{`[$-411]ggge"年"m"月"d"日"(aaa)`, 45383, "令和6年4月1日(月)"}, {"[$-411]gee.mm.dd", 43585, "H31.04.30"}, {"aaaa", 45383, "月曜日"},
		{`[$-ja-JP-x-gannen]ggge"年"`, 43586, "令和元年"}, {`[DBNum1][$-411]m"月"d"日"`, 45406, "四月二十四日"},
		{GetBuiltInCode(14, false), 45383, "2024-04-01"}, {GetBuiltInCode(31, false), 45383, "2024年4月1日"}, {GetBuiltInCode(57, false), 45383, "R6.4.1"},
		{GetBuiltInCode(32, false), 0.4375, "10時30分"}, {GetBuiltInCode(38, false), -1000, "(1,000)"},
	} {
		if actual := string(Parse(test.code).AppendNumber(nil, test.value, false)); actual != test.expected {
			t.Errorf("%s of %v is %q, expected %q", test.code, test.value, actual, test.expected)
		}
	}
	if actual := string(Parse("yyyy-mm-dd").AppendNumber(nil, 43921, true)); actual != "2024-04-01" {
		t.Errorf("the date in the 1904 system is %q", actual)
	}
	if actual := string(Parse(`0;0;0;@" 様"`).AppendText(nil, []byte("山田"))); actual != "山田 様" {
		t.Errorf("the text is %q", actual)
	}
}

func TestAppendExact(t *testing.T) {
	for _, test := range []formatCase{
		{"0.0", 1.23456789012345, "1.23456789012345"}, {"0%", 0.125, "0.125"}, {"#,##0", 1e15, "1000000000000000"},
		{"ge.m.d", 45383, "2024-04-01"}, {"m/d", 45383.5, "2024-04-01T12:00:00"}, {"m/d h:mm", 45383, "2024-04-01T00:00:00"},
		{"h:mm", 0.75, "18:00:00"}, {"[h]:mm", 1.5, "36:00:00"},
	} {
		if actual := string(Parse(test.code).AppendExact(nil, test.value, false)); actual != test.expected {
			t.Errorf("%s of %v is %q, expected %q", test.code, test.value, actual, test.expected)
		}
	}
}

func TestDisplayedNumberIsWithinItsPrecision(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		value := random.NormFloat64() * math.Pow10(random.IntN(16)-6)
		stored := strconv.AppendFloat(nil, value, 'f', random.IntN(12), 64)
		if parsed, _ := strconv.ParseFloat(string(stored), 64); IsInGeneralForm(stored) && string(AppendGeneral(nil, parsed)) != string(stored) {
			t.Fatalf("%s is not in the General form", stored)
		}
		for code, tolerance := range map[string]float64{"General": 1e-14 * math.Abs(value), "#,##0.00": 0.00501, "0.000E+00": 5.01e-4 * math.Abs(value)} {
			text := string(Parse(code).AppendNumber(nil, value, false))
			if parsed, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64); err != nil || math.Abs(parsed-value) > tolerance {
				t.Fatalf("%s of %v is %q", code, value, text)
			}
		}
	}
}

func FuzzFormat(f *testing.F) {
	for _, code := range []string{`#,##0.00_);[Red](#,##0.00);"-";@`, "[$-411]ggge/m/d aaa h:mm:ss.00 AM/PM", "[<1]# ??/??;##0.0E+0", "[h]:mm"} {
		f.Add(code, 45383.25)
	}
	f.Fuzz(func(t *testing.T, code string, value float64) {
		format := Parse(code)
		for _, out := range [][]byte{format.AppendNumber([]byte("x"), value, false), format.AppendExact([]byte("x"), value, true)} {
			if out[0] != 'x' || len(out) > 16*maxCodeSize {
				t.Errorf("%q of %v gives %q", code, value, out)
			}
		}
	})
}
