"""Compiles Python sources without executing them.

Each line of stdin is a JSON request with a source. Each line of stdout is the JSON result for one request.
"""

from __future__ import annotations

import ast
import json
import re
import sys
import warnings

MIN_VERSION = (3, 9)
VERSION_NAME = "Python {}.{}".format(*sys.version_info)
STRING_START = r"""(?P<prefix>(?<!\w)[A-Za-z]{1,2})?(?P<quote>'''|\"\"\"|'|")"""
TYPE_PARAMETERS = r"\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*\]"

# Each row has the version that added a construct, its pattern, and an older construct that replaces it.
REWRITES = [
    ((3, 10), r"^([ \t]*)(?:match|case)\b[ (\[{][^\n]*:[ \t]*$", r"\1if 1:"),
    ((3, 10), r"^([ \t]*)case [^\n]*?:(?= \w)", r"\1if 1:"),
    ((3, 10), r"^([ \t]*)case\b[^\n]*[(\[{]\n(?:\1[ \t][^\n]*\n)*\1[)\]}][^\n]*:", r"\1if 1:"),
    ((3, 11), r"^([ \t]*except) ?\*", r"\1 "),
    ((3, 11), r"((?:\w\[|\*\w+: )(?:\w+, )*)\*(?=\w)", r"\1"),
    ((3, 12), rf"^([ \t]*(?:async def|def|class) +\w+) *{TYPE_PARAMETERS}", r"\1"),
    ((3, 12), rf"^([ \t]*)type +(\w+) *(?:{TYPE_PARAMETERS})? *=", r"\1\2 ="),
    ((3, 14), r"^([ \t]*except\*? +)([\w.]+(?: *, *[\w.]+)+) *:", r"\1(\2):"),
    ((3, 15), r"^([ \t]*)lazy +(?=import |from )", r"\1"),
    ((3, 15), r"([(\[{]\s*)\*\*?(?=[^\n,]+\sfor )", r"\1"),
]


def preserve_line_count(replacement: str, original: str) -> str:
    """Returns replacement with one line continuation for each line break that it lacks."""
    return replacement + " \\\n" * (original.count("\n") - replacement.count("\n"))


def skip_string(source: str, start: re.Match[str]) -> int:
    """Returns the end offset of the string literal that start opens. Raises SyntaxError if it is invalid."""
    quote, prefix = start["quote"], (start["prefix"] or "").lower()
    is_interpolated = prefix.replace("r", "") in ("f", "t")
    named_escape = "" if "r" in prefix else r"\\N\{[^}\n]*\}|"
    pattern = re.compile(named_escape + r"\\[^{]|\{\{|[{\n]|" + quote)
    offset = start.end()
    while token := pattern.search(source, offset):
        offset = token.end()
        if token[0] == quote:
            return offset
        if token[0] == "\n" and len(quote) == 1:
            break
        if token[0] == "{" and is_interpolated:
            offset = skip_replacement_field(source, offset)
    raise SyntaxError


def skip_replacement_field(source: str, start: int) -> int:
    """Returns the end offset of the f-string field whose expression is at start. Raises SyntaxError if invalid."""
    pattern = re.compile(STRING_START + r"|#[^\n]*|!=|[()\[\]{}:!]")
    offset, depth = start, 0
    while token := pattern.search(source, offset):
        offset = skip_string(source, token) if token["quote"] else token.end()
        if depth == 0 and token[0] in ("}", ":", "!"):
            expression = source[start : token.start()].rstrip().removesuffix("=")
            compile(f"({rewrite_strings(expression)}\n)", "field", "eval", flags=ast.PyCF_ONLY_AST)
            return skip_format_spec(source, token.start())
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    raise SyntaxError


def skip_format_spec(source: str, offset: int) -> int:
    """Returns the offset after the brace that closes the field whose format specification is at offset."""
    while token := re.compile(r"[{}]").search(source, offset):
        if token[0] == "}":
            return token.end()
        offset = skip_replacement_field(source, token.end())
    raise SyntaxError


def rewrite_strings(source: str) -> str:
    """Returns source without comments, and with blank text in each string literal up to the first invalid one."""
    pattern = re.compile(STRING_START + r"|#[^\n]*")
    parts, offset = [], 0
    while token := pattern.search(source, offset):
        end, replacement = token.end(), ""
        if token["quote"]:
            try:
                end = skip_string(source, token)
            except SyntaxError:
                break
            prefix = token["prefix"] or ""
            keyword = prefix if prefix in ("if", "in", "is", "or") else ""
            replacement = keyword + '"""' + "\n" * source.count("\n", token.start(), end) + '""" '
        parts += [source[offset : token.start()], replacement]
        offset = end
    return "".join(parts) + source[offset:]


def rewrite_newer_syntax(source: str) -> str:
    """Returns source with the constructs that this interpreter lacks replaced. Line numbers do not change."""
    source = rewrite_strings(source)
    for version, pattern, template in REWRITES:
        if sys.version_info < version:

            def expand(match: re.Match[str], template: str = template) -> str:
                return preserve_line_count(match.expand(template), match[0])

            source = re.sub(pattern, expand, source, flags=re.MULTILINE)
    return source


def find_error(source: str, flags: int = 0) -> SyntaxError | None:
    """Compiles source, and returns its first syntax error."""
    try:
        compile(source, "<script>", "exec", flags=flags, dont_inherit=True)
    except SyntaxError as error:
        return error
    return None


def check_source(source: str) -> dict[str, object]:
    """Returns the result for source, with the fields of the Go type Result."""
    if sys.version_info < MIN_VERSION:
        return {"skipCause": f"{VERSION_NAME} is too old", "skipFix": "install Python 3.9 or later"}
    error = find_error(source)
    if error is None:
        return {}
    if find_error(source, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT) is None:
        cause = "its top-level await is valid only in a host such as IPython"
        return {"line": error.lineno, "skipCause": cause, "skipFix": "to run it with python, call asyncio.run"}
    # The rewrite would hide these errors in string literals, which every version reports.
    if not re.match(r"\(unicode error\)|bytes can only|cannot mix|f-string: (single|invalid conversion)", error.msg):
        error = find_error(rewrite_newer_syntax(source))
    if error is not None:
        return {"line": error.lineno or 1, "message": error.msg}
    return {"skipCause": f"{VERSION_NAME} lacks some of the syntax", "skipFix": "run lint with a newer Python"}


def main() -> None:
    """Answers each request on stdin."""
    warnings.simplefilter("ignore")
    for line in sys.stdin.buffer:
        try:
            result = check_source(json.loads(line)["source"])
        except (RecursionError, MemoryError, ValueError) as error:
            result = {"skipCause": f"the compiler raised {type(error).__name__}", "skipFix": "use less nesting"}
        print(json.dumps(result), flush=True)


main()
