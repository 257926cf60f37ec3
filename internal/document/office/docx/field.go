package docx

import (
	"cmp"
	"strconv"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

// field is an open complex field, which consists of an instruction and an optional cached result.
type field struct {
	instruction []byte
	hasResult   bool
	link        string
	// formValue is the state of a check box or the selection of a drop-down list, which have no result.
	formValue string
}

func (f *field) isInInstruction() bool { return !f.hasResult && len(f.instruction) > 0 }

func (f *field) appendInstruction(text string) {
	const maxInstructionSize = 64 << 10
	if len(f.instruction) < maxInstructionSize {
		f.instruction = append(f.instruction, text...)
	}
}

func (s *story) appendInstruction(text string) {
	if len(s.fields) > 0 {
		s.fields[len(s.fields)-1].appendInstruction(text)
	}
}

func (s *story) readFieldCharacter(scanner *xmlscan.Scanner, properties runProperties) {
	characterType := scanner.GetString("fldCharType")
	if characterType == "begin" && s.archive.ReserveEntry() {
		opened := &field{formValue: readFormValue(scanner)}
		if len(s.fields) > 0 {
			opened.link = s.fields[len(s.fields)-1].link
		}
		s.fields = append(s.fields, opened)
	}
	if len(s.fields) == 0 {
		return
	}
	current := s.fields[len(s.fields)-1]
	switch {
	case characterType == "separate" && !current.hasResult:
		current.hasResult = true
		current.link = cmp.Or(s.inspectInstruction(string(current.instruction)), current.link)
	case characterType == "end":
		if !current.hasResult {
			current.formValue = cmp.Or(current.formValue, evaluateInstruction(string(current.instruction)))
		}
		if current.formValue != "" {
			s.writeText(current.formValue, properties)
		}
		s.fields = s.fields[:len(s.fields)-1]
		s.inheritedFieldCount = min(s.inheritedFieldCount, len(s.fields))
	}
}

func (s *story) readSimpleField(scanner *xmlscan.Scanner) {
	s.readLinkContent(scanner, s.inspectInstruction(scanner.GetString("instr")))
}

// inspectInstruction records a PAGE field, and returns the URL of a HYPERLINK field.
func (s *story) inspectInstruction(instruction string) (link string) {
	name, arguments := splitInstruction(instruction)
	s.hasPageField = s.hasPageField || name == "PAGE"
	if name != "HYPERLINK" {
		return ""
	}
	var anchor, previous string
	for _, argument := range splitArguments(arguments) {
		isSwitch := len(argument) == 2 && argument[0] == '\\'
		if previous == `\l` {
			anchor = argument
		} else if !isSwitch && previous != `\o` && previous != `\t` {
			link = cmp.Or(link, strings.ReplaceAll(argument, `\\`, `\`))
		}
		previous = argument
	}
	return container.JoinURL(link, anchor)
}

func splitInstruction(instruction string) (name, arguments string) {
	name, arguments, _ = strings.Cut(strings.TrimSpace(instruction), " ")
	return strings.ToUpper(name), strings.TrimSpace(arguments)
}

// splitArguments splits at the spaces that are not in quotation marks.
func splitArguments(text string) (arguments []string) {
	for index, segment := range strings.Split(text, `"`) {
		if index%2 == 1 {
			arguments = append(arguments, segment)
		} else {
			arguments = append(arguments, strings.Fields(segment)...)
		}
	}
	return arguments
}

// evaluateInstruction returns the text of the fields that Word displays without a cached result.
func evaluateInstruction(instruction string) string {
	name, arguments := splitInstruction(instruction)
	switch name {
	case "MACROBUTTON", "GOTOBUTTON":
		_, label, _ := strings.Cut(arguments, " ")
		return label
	case "SYMBOL":
		number, switches, _ := strings.Cut(arguments, " ")
		_, font, _ := strings.Cut(switches, `\f`)
		if code, err := strconv.ParseUint(number, 0, 21); err == nil {
			return markup.DecodeSymbols(string(rune(code)), append(splitArguments(font), "")[0])
		}
	case "EQ":
		// Ruby is \o\ad(\s\up 9(reading),base), and an enclosed character is \o\ac(○,character).
		if index := strings.LastIndexAny(arguments, ",;"); index >= 0 && strings.Contains(arguments, `\o`) {
			return strings.TrimSuffix(arguments[index+1:], ")")
		}
		return arguments
	}
	return ""
}

// readFormValue reads the w:ffData element of a form field.
func readFormValue(scanner *xmlscan.Scanner) string {
	var entries []string
	isCheckBox, isChecked, selection := false, false, -1
	for name := range scanner.Descendants() {
		switch name {
		case "checkBox":
			isCheckBox = true
		case "checked":
			isChecked = scanner.GetBool("val", true)
		case "default": // It precedes w:checked, and follows w:result.
			isChecked = scanner.GetBool("val", true)
			if selection < 0 {
				selection = scanner.GetInt("val", 0)
			}
		case "result":
			selection = scanner.GetInt("val", 0)
		case "listEntry":
			entries = append(entries, scanner.GetString("val"))
		}
	}
	if isCheckBox {
		return markup.FormatCheckBox(isChecked)
	}
	if selection = max(selection, 0); selection < len(entries) {
		return entries[selection]
	}
	return ""
}
