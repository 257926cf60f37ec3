// Package drawing reads the content that Word, Excel and PowerPoint share: DrawingML shapes and text, charts, SmartArt and equations.
package drawing

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/xmlscan"
)

// ReadEquation returns the content of an m:oMath element in a linear form that follows LaTeX, with symbols left as Unicode.
func ReadEquation(archive *container.Archive, scanner *xmlscan.Scanner) string {
	const invisibleFunctionApplication = "\u2061"
	equation := appendMath(nil, archive, scanner)
	if !archive.ReserveMemory(len(equation) + 1) { // Each enclosing object copies its arguments.
		return ""
	}
	return strings.ReplaceAll(string(equation), invisibleFunctionApplication, " ")
}

func appendMath(out []byte, archive *container.Archive, scanner *xmlscan.Scanner) []byte {
	for name := range scanner.Children() {
		switch name {
		case "t":
			out = scanner.AppendText(out)
		case "del", "moveFrom", "rPr":
		case "f", "sSup", "sSub", "sSubSup", "sPre", "rad", "nary", "d", "func", "limLow", "limUpp", "acc", "bar", "m", "mr", "eqArr":
			out = append(out, readMathObject(archive, scanner, name)...)
		default:
			out = appendMath(out, archive, scanner)
		}
	}
	return out
}

// readMathObject converts an element that arranges its arguments, such as a fraction.
func readMathObject(archive *container.Archive, scanner *xmlscan.Scanner, object string) string {
	arguments := map[string]string{}
	properties := map[string]string{"begChr": "(", "endChr": ")", "sepChr": "|"}
	var elements []string
	for name := range scanner.Children() {
		switch {
		case name == "e":
			elements = append(elements, ReadEquation(archive, scanner))
		case name == "mr":
			elements = append(elements, readMathObject(archive, scanner, name))
		case strings.HasSuffix(name, "Pr"):
			for property := range scanner.Children() {
				// Only the first character is kept, because a separator is repeated.
				value := scanner.GetString("val")
				_, size := utf8.DecodeRuneInString(value)
				properties[property] = value[:size]
			}
		default:
			arguments[name] = ReadEquation(archive, scanner)
		}
	}
	base := strings.Join(elements, "")
	scripts := FormatScript("_", arguments["sub"]) + FormatScript("^", arguments["sup"])
	switch object {
	case "f":
		if properties["type"] == "n" { // noBar
			return "{" + arguments["num"] + ` \atop ` + arguments["den"] + "}"
		}
		return `\frac{` + arguments["num"] + "}{" + arguments["den"] + "}"
	case "sPre":
		return "{}" + scripts + base
	case "rad":
		if arguments["deg"] != "" {
			return `\sqrt[` + arguments["deg"] + "]{" + base + "}"
		}
		return `\sqrt{` + base + "}"
	case "nary":
		return cmp.Or(properties["chr"], "∫") + scripts + " " + base
	case "d":
		return properties["begChr"] + strings.Join(elements, properties["sepChr"]) + properties["endChr"]
	case "func":
		return arguments["fName"] + " " + base
	case "limLow":
		return base + FormatScript("_", arguments["lim"])
	case "limUpp":
		return base + FormatScript("^", arguments["lim"])
	case "acc":
		return base + cmp.Or(properties["chr"], "\u0302")
	case "bar":
		return `\overline{` + base + "}"
	case "mr":
		return strings.Join(elements, " & ")
	case "m":
		return `\begin{matrix}` + strings.Join(elements, ` \\ `) + `\end{matrix}`
	case "eqArr":
		return strings.Join(elements, ` \\ `)
	}
	return base + scripts
}

// FormatScript returns a subscript or superscript of an equation, or "" if argument is empty.
func FormatScript(operator, argument string) string {
	if argument == "" {
		return ""
	}
	return operator + "{" + argument + "}"
}
