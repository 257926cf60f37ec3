#!/usr/bin/env python3
"""Count characters, sentences and paragraphs, and find long sentences and mixed Japanese styles.

Usage: analyze_text.py, with {"text": "..."} or {"path": "draft.md"} on standard input
"""

from __future__ import annotations

import codecs
import json
import os
import re
import subprocess
import sys
import unicodedata
from typing import Any, Iterator, NamedTuple

MAX_BYTES = 5 << 20
MAX_LISTED = 20
LONG_CHARACTERS, LONG_WORDS = 80, 35

JAPANESE = re.compile("[々ぁ-ヿ㐀-鿿ｦ-ﾟ\U00020000-\U0003ffff]")
WORD = re.compile(r"[0-9A-Za-zÀ-ÖØ-öø-ɏ]+(?:['’.,-][0-9A-Za-zÀ-ÖØ-öø-ɏ]+)*")
ADDRESS = re.compile(r"(?:https?://|www\.)[!-~]*[A-Za-z0-9/=#_-]|`[^`\n]+`")
MARKER = re.compile(r"\s*(?:(#{1,6} |[■◆【])|[-*+•] |[・●]|\d{1,2}[.)] |\d{1,2}[．）](?!\d)|\|)")
BRACKETS = dict(zip("「『（(【〈《｢", "」』）)】〉》｣"))
BRACKET = re.compile(f"[{''.join([*BRACKETS, *BRACKETS.values()])}]")
CLOSERS = "".join(BRACKETS.values()) + "\"'”’]*_"
STOPS = "。｡．！？.!?‼⁉"
STOP_RUN = re.compile(f"[{STOPS}]+[{re.escape(CLOSERS)}]*")
# After a quotation or an exclamation, these carry the same sentence on.
CARRIES_ON = re.compile(r"[、，,。．]|と(?!ころ|ても|にかく|もかく|りあえず|きどき|うとう|なり)|って|など|なんて|[をがにのへ]|は(?!い|じめ)"
                        r"|も(?![うしちっ])|です|でし|である|だ(?:と|った|。)")
# These lead into a name or a number, so they end no sentence.
LEADING = set("mr mrs ms dr prof st mt rev gen capt sen vs cf e.g i.e".split())
BEFORE_NUMBER = set("no nos fig figs vol p pp ch sec eq approx ca jan feb mar apr jun jul aug sep sept oct nov dec".split())
# These may end one, which the next word shows.
TRAILING = re.compile(r"(?:[a-z]\.)+[a-z]|[a-z]|ph\.d|etc|inc|ltd|co|corp|jr|sr|al|dept|ave")
OPENERS = set("A An The This That These Those It He She They We I You There Then But And So However In If Our".split())
POLITE = re.compile(r"(?:です|ます|でした|ました|ません|ましょう|でしょう|ください|下さい|ませ)(?:か|が|ね|よ|よね|から|ので)?$")
PLAIN = re.compile(r"(?:[うくぐすつぬぶむるただ]|(?<!なさ)(?<!は)い)(?:か|のか|ね|よ|よね)?$")
GREETING = re.compile("(?:ありがとう|おめでとう|おはよう|よろしく)$")


class Sentence(NamedTuple):
    line: int
    text: str
    prose: bool  # Headings and list items may have a style of their own.


def characters(text: str) -> Iterator[str]:
    """Yield the base of each character that a reader would see as one."""
    joined = in_flag = after_symbol = False
    for char in text:
        category = unicodedata.category(char)
        skin_tone = after_symbol and "\U0001f3fb" <= char <= "\U0001f3ff"
        # Marks include variation selectors, and Cf has the joiner and the tags of emoji.
        if category[0] == "M" or category == "Cf" or char in "ﾞﾟ" or skin_tone:
            joined = char == "\u200d" and after_symbol
            continue
        regional = "\U0001f1e6" <= char <= "\U0001f1ff"
        after_symbol = category in ("So", "Sm", "Cn")  # Cn: emoji newer than this Python.
        if not (joined and after_symbol) and not (in_flag and regional) and (category != "Cc" or char == "\t"):
            yield char
        joined, in_flag = False, regional and not in_flag


def count_characters(text: str) -> tuple[int, int]:
    """Return the number of characters that characters() yields, and the number of spaces among them."""
    special = [char for char in set(text) if char != "\n" and (not any(characters(char)) or "\U0001f1e6" <= char <= "\U0001f3ff")]
    # Only a line with a mark, a control, a flag or a skin tone needs the slow rules, and no rule spans lines.
    has_special = re.compile(f"[{re.escape(''.join(special))}]").search if special else lambda _: None
    seen = "".join("".join(characters(line)) if has_special(line) else line for line in text.split("\n"))
    return len(seen), len(seen) - sum(map(len, seen.split()))


def width(line: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line)


def continues(previous: str, line: str) -> bool:
    """Tell a line that was only wrapped from one that starts a paragraph."""
    marker = MARKER.match(previous)
    if line.startswith(("\u3000", "\t")) or MARKER.match(line) or (marker and marker[1]):
        return False
    previous, japanese = previous.rstrip(), bool(JAPANESE.search(previous))
    if previous.rstrip(CLOSERS).endswith(tuple(STOPS + "…")) or previous.endswith(("」", "』")):
        # English is wrapped after a full stop too, but not into lines as long as this.
        return not japanese and len(previous) <= 100
    # A short line with no stop is a title or a greeting.
    return previous.endswith(tuple("、，,")) or line.lstrip()[0].islower() or width(previous) >= 40


def paragraphs(text: str) -> Iterator[list[tuple[int, str]]]:
    """Yield the numbered lines of each paragraph, leaving out fenced code and rules."""
    current: list[tuple[int, str]] = []
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        fence = line.lstrip().startswith("```")
        fenced ^= fence
        blank = fence or fenced or not line.strip().strip("-=*_|: \u200b")
        if current and (blank or not continues(current[-1][1], line)):
            yield current
            current = []
        if not blank:
            current.append((number, line))
    if current:
        yield current


def mask(text: str) -> str:
    """Blank out, keeping the length, whatever has stops that end no sentence."""
    text = ADDRESS.sub(lambda match: "X" * len(match[0]), text)
    chars = list(text)
    opened: list[int] = []
    for bracket in BRACKET.finditer(text):
        index, char = bracket.start(), bracket[0]
        if char in BRACKETS:
            opened.append(index)
        elif opened and char == BRACKETS[chars[opened[-1]]]:  # A bracket that never closes hides nothing.
            start = opened.pop()
            # The last stop stays, as the quotation may be a sentence by itself.
            end = index - 1 if chars[index - 1] in STOPS else index
            chars[start + 1:end] = "X" * (end - start - 1)
    return "".join(chars)


def ends_english(before: str, stop: str, after: str) -> bool:
    following = after.lstrip().lstrip("\"'“‘([*_")
    if not after[0].isspace() or following[:1].islower():
        return False
    if stop != ".":
        return True
    word = re.search(r"[\w.'’]*$", before)[0].lower()
    if word in LEADING or (word in BEFORE_NUMBER and following[:1].isdigit()):
        return False
    return not TRAILING.fullmatch(word) or re.match(r"\w*\.?", following)[0] in OPENERS


def ends_sentence(masked: str, start: int, match: re.Match[str]) -> bool:
    stop, before = match[0], masked[max(start, match.start() - 30):match.start()]
    after = masked[match.end():match.end() + 30]
    if not after.strip():
        return True
    if stop.isascii() and not JAPANESE.search(before[-1:] + after.lstrip()[:1]):
        # 「A」!「B」 has no Japanese letter beside its stop, but is not English.
        return after[0] in "「『" or ends_english(before, stop, after)
    if stop in ("．", ".") and re.fullmatch("[0-9０-９A-Za-zＡ-Ｚａ-ｚ]{2}", before[-1:] + after[0]):
        return False  # ３．１４ or Ｕ．Ｓ
    if stop[-1] in BRACKETS.values():
        opening = masked[start:match.start()].lstrip()[:1]
        alone = BRACKETS.get(opening) == stop[-1] or after.lstrip()[0] in "「『"
        return alone and not CARRIES_ON.match(after.lstrip())
    return stop[-1] in "。｡．." or not CARRIES_ON.match(after)


def sentences(lines: list[tuple[int, str]]) -> Iterator[Sentence]:
    text = "\n".join(line for _, line in lines)
    marker = MARKER.match(text)
    masked = mask(text)
    start = marker.end() if marker and marker[0].strip() != "【" else 0
    line, counted = lines[0][0], 0
    for match in [*STOP_RUN.finditer(masked, start), None]:
        if match and not ends_sentence(masked, start, match):
            continue
        end = match.end() if match else len(text)
        raw = text[start:end]
        first = end - len(raw.lstrip())
        line, counted = line + text.count("\n", counted, first), first
        # An emoji after the last stop is no sentence, but a silent 「……」 is one.
        if any(char.isalnum() or char == "「" for char in raw):
            glue = "" if JAPANESE.search(raw) else " "
            yield Sentence(line, glue.join(part.strip() for part in raw.strip().split("\n")), not marker)
        start = end


def quote(sentence: Sentence) -> dict[str, Any]:
    text = sentence.text
    return {"line": sentence.line, "text": text if len(text) <= 70 else f"{text[:45]} … {text[-20:]}"}


def too_long(sentence: Sentence) -> dict[str, Any] | None:
    if len(sentence.text) <= LONG_WORDS:
        return None
    text = ADDRESS.sub("X", sentence.text)
    words = len(WORD.findall(text))
    if len(JAPANESE.findall(text)) > words:
        length = sum(1 for _ in characters(text))
        return {**quote(sentence), "characters": length} if length > LONG_CHARACTERS else None
    return {**quote(sentence), "words": words} if words > LONG_WORDS else None


def style(found: list[Sentence]) -> dict[str, Any]:
    """Sort sentences by their endings. One that ends in a noun or a quotation has no style."""
    polite, plain = [], []
    for sentence in found:
        ending = re.sub(r"[（(][^（()）]*[）)]$", "", sentence.text.rstrip(STOPS + "…"))[-12:]
        if not sentence.prose or GREETING.search(ending):
            continue
        if POLITE.search(ending):
            polite.append(sentence)
        elif PLAIN.search(ending) and sentence.text[-1] in STOPS:
            plain.append(sentence)
    return {"desu_masu": len(polite), "da_dearu": len(plain), "mixed": bool(polite and plain),
            "minority": [quote(sentence) for sentence in min(plain, polite, key=len)[:MAX_LISTED]]}


def analyze(text: str, is_office_text: bool) -> dict[str, Any]:
    text = re.sub("\r\n?|[\x0b\x0c\x85\u2028\u2029]", "\n", unicodedata.normalize("NFC", text))
    text = re.sub("[\ufeff\u200b\xad]", "", text)
    if is_office_text:  # It has no wrapped lines and no Markdown.
        blocks = [[(number, line)] for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    else:
        blocks = list(paragraphs(text))
    found = [sentence for block in blocks for sentence in sentences(block)]
    character_count, space_count = count_characters(text)
    long_ones = list(filter(None, map(too_long, found)))
    result = {
        "characters": character_count,
        "characters_without_spaces": character_count - space_count,
        "line_breaks": text.rstrip().count("\n"),
        "latin_words": len(WORD.findall(ADDRESS.sub("X", text))),
        "sentences": len(found),
        "paragraphs": len(blocks),
        "long_sentence_count": len(long_ones),
        "long_sentences": long_ones[:MAX_LISTED],
    }
    if JAPANESE.search(text):
        result["style"] = style(found)
    return {**result, "note": "Line breaks are not characters. A heading or list item is a paragraph and a sentence."}


def extract_text(path: str, encoding: str) -> tuple[str, list[str]]:
    """Return the prose of a document or of a text in a legacy encoding, and the server's notes about it."""
    command = [os.environ.get("SKILLMCP_PROGRAM", "skillmcp"), "extract", "--plain", f"--encoding={encoding}", "--", path]
    try:
        result = subprocess.run(command, capture_output=True, encoding="utf-8")
    except OSError as error:
        sys.exit(f"{path} is an Office file or other data that only skillmcp can read, and it did not start: {error.strerror}.")
    if result.returncode:
        sys.exit(result.stderr.strip())
    if len(result.stdout.encode()) > MAX_BYTES:
        sys.exit(f"The text of {path} is over {MAX_BYTES >> 20} MiB. Analyse it a chapter at a time.")
    return result.stdout, result.stderr.splitlines()


def read(path: str, given_encoding: str) -> tuple[str, list[str], bool]:
    """Return the text of the file at path, the notes about it, and whether it is an Office file."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        sys.exit(f"Cannot read {path}: {error.strerror}. Find the file with list_files.")
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    is_office_file = data.startswith(b"PK\x03\x04")
    if given_encoding or is_office_file or data.startswith(b"%PDF") or (encoding == "utf-8" and b"\0" in data):
        return (*extract_text(path, given_encoding), is_office_file)
    if len(data) > MAX_BYTES:
        sys.exit(f"{path} is over {MAX_BYTES >> 20} MiB. Analyse it a chapter at a time.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[:error.start].decode(encoding, "replace").count("\n") + 1
        sys.exit(f'Line {line} of {path} is not {encoding.upper()}. Retry with encoding "shift_jis" for Japanese, '
                 'or "windows-1252" for Western text.')
    if "\0" in text:
        sys.exit(f"{path} has NUL bytes, so it is not plain text. Ask the user to save it as UTF-8.")
    return text, [], False


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        request = json.load(sys.stdin.buffer)
        text, path = request.get("text"), request.get("path")
    except (ValueError, AttributeError):
        sys.exit('Send a JSON object on standard input, such as {"text": "..."}.')
    if (text and path) or (text is None and not path):
        sys.exit("Give either text or path.")
    text, notes, is_office_text = read(path, request.get("encoding") or "") if path else (text, [], False)
    result = analyze(text, is_office_text)
    if notes:
        result["file_notes"] = notes
    print(json.dumps(result, ensure_ascii=False, indent=2))


if __name__ == "__main__":
    main()
