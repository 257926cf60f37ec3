package script

import "testing"

func TestLibraryModuleHasDefinitionsAndNoEntryPoint(t *testing.T) {
	const function = "import re\n\nPATTERN = re.compile('a')\n\ndef main():\n    print(1)\n"
	for _, c := range []struct {
		name, source string
		expected     bool
	}{
		{"a.py", function, true},
		{"a.py", "#!/usr/bin/env python3\nclass Parser:\n    pass\n", true},
		{"a.py", function + "if __name__ == '__main__':\n    main()\n", false},
		{"a.py", function + "if __name__ == '__main__':\n    raise SystemExit(main())\n", false},
		{"a.py", function + "if __name__ == '__main__':\n    raise RuntimeError('Import this file.')\n", true},
		{"a.py", function + "HANDLERS.update(a=main)\nsys.path.append('.')\n", true},
		{"a.py", function + "main()\n", false},
		{"a.py", function + "for _ in range(2):\n    main()\n", false},
		{"a.py", function + "path = sys.argv[1]\n", false},
		{"a.py", "result = convert()\n", false},
		{"a.js", "function parse() {}\nmodule.exports = { parse };\n", true},
		{"a.ts", "export function parse() {}\n", true},
		{"a.mjs", "export async function main() {}\nawait main();\n", false},
		{"a.js", "module.exports = main;\nif (require.main === module) main();\n", false},
		{"a.js", "const result = convert();\n", false},
		{"a.sh", "export NAME=value\n", false},
	} {
		if actual := isLibraryModule(c.name, []byte(c.source)); actual != c.expected {
			t.Errorf("isLibraryModule(%s, %q) = %t", c.name, c.source, actual)
		}
	}
}
