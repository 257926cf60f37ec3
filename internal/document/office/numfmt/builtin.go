package numfmt

// GetBuiltInCode returns the code of a format that a workbook uses without declaring it.
//
// A file does not record the locale on which some of these depend. The short date (14 and 22) is therefore in ISO order, which is
// unambiguous, and the East Asian formats (27 to 36 and 50 to 58) are the Japanese ones. Currency formats (5 to 8) have no symbol.
// If isJapanese is true, a negative number has a minus sign instead of parentheses.
func GetBuiltInCode(id int, isJapanese bool) string {
	if isJapanese && id >= 37 && id <= 40 {
		return GetBuiltInCode(3+(id-37)/2, false)
	}

	switch id {
	case 1, 59:
		return "0"
	case 2, 60:
		return "0.00"
	case 3, 61:
		return "#,##0"
	case 4, 62:
		return "#,##0.00"
	case 5, 6, 23, 24, 37, 38:
		return "#,##0;(#,##0)"
	case 7, 8, 25, 26, 39, 40:
		return "#,##0.00;(#,##0.00)"
	case 9, 67:
		return "0%"
	case 10, 68:
		return "0.00%"
	case 11:
		return "0.00E+00"
	case 12, 69:
		return "# ?/?"
	case 13, 70:
		return "# ??/??"
	case 14, 71, 72, 73, 74, 81:
		return "yyyy-mm-dd"
	case 15:
		return "d-mmm-yy"
	case 16:
		return "d-mmm"
	case 17:
		return "mmm-yy"
	case 18:
		return "h:mm AM/PM"
	case 19:
		return "h:mm:ss AM/PM"
	case 20, 75:
		return "h:mm"
	case 21, 76:
		return "h:mm:ss"
	case 22, 77:
		return "yyyy-mm-dd h:mm"
	case 27, 36, 50, 57:
		return "[$-411]ge.m.d"
	case 28, 29, 51, 54, 58:
		return "[$-411]ggge年m月d日"
	case 30:
		return "m/d/yy"
	case 31:
		return "yyyy年m月d日"
	case 32:
		return "h時mm分"
	case 33:
		return "h時mm分ss秒"
	case 34, 52, 55:
		return "yyyy年m月"
	case 35, 53, 56:
		return "m月d日"
	case 41, 42:
		return `#,##0;(#,##0);"-"`
	case 43, 44:
		return `#,##0.00;(#,##0.00);"-"`
	case 45, 78:
		return "mm:ss"
	case 46, 79:
		return "[h]:mm:ss"
	case 47, 80:
		return "mm:ss.0"
	case 48:
		return "##0.0E+0"
	case 49:
		return "@"
	}
	return "General"
}
