package numeral

import "testing"

func TestFormat(t *testing.T) {
	for _, test := range []struct {
		number           int
		system, expected string
	}{
		{12, "decimalFullWidth", "１２"}, {7, "decimalZero", "07"}, {28, "lowerLetter", "bb"}, {1994, "upperRoman", "MCMXCIV"},
		{3, "decimalEnclosedCircle", "③"}, {21, "decimalEnclosedCircle", "21"}, {47, "aiueoFullWidth", "ア"}, {2, "irohaFullWidth", "ロ"},
		{123, "japaneseCounting", "百二十三"}, {105, "chineseCounting", "一百零五"}, {20, "ideographDigital", "二〇"}, {112, "ordinal", "112th"},
		{22, "ordinal", "22nd"}, {0, "lowerRoman", "0"}, {-1, "decimalFullWidth", "-1"}, {1 << 30, "lowerLetter", "1073741824"},
		{5, "unknown", "5"}, {2, FindSystem("α, β, γ, ..."), "β"}, {2, FindSystem("001, 002, 003, ..."), "002"}, {2, FindSystem(""), ""},
	} {
		if actual := Format(test.number, test.system); actual != test.expected {
			t.Errorf("Format(%d, %q) = %q, expected %q", test.number, test.system, actual, test.expected)
		}
	}
}
