"""A module of spreadsheet.py, not to run: parses the numbers in cells."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal

CURRENCY = r"(?:US|[ACR])?\$|[¥€£₩₹円]|USD|EUR|JPY|GBP|CHF"
QUANTITY_UNIT = r"%|[mk]?g|[mck]?m|m?[lL]|lbs?|kWh|pcs|units?|°C|[個件人名台枚本冊点回箱歳]"
UNIT = f"{CURRENCY}|{QUANTITY_UNIT}"
UNIT_ALIASES = {"\\": "¥", "円": "¥"}  # cp932 decodes the yen sign as a backslash.
MINUS = "[-−–‐ー▲△▼]"
PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
GROUPED_NUMBER = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
AMOUNT = re.compile(
    rf"(?:\+|(?P<sign>{MINUS}))? ?(?P<prefix>{CURRENCY}|[%\\])? *(?P<inner_sign>{MINUS})?"
    r"(?P<digits>[0-9.,](?:[0-9.,'’ ]*[0-9])?)(?P<exponent>[eE][-+]?[0-9]{1,2})?"
    rf" ?(?P<suffix>{UNIT})?(?P<trailing_sign>-)?"
)
PARENTHESIZED = re.compile(rf"({CURRENCY}|\\)? *\( *([^()]+?) *\) ?({UNIT})?")
# Groups of three digits, or India's groups of two before the last.
DIGIT_GROUPS = {
    ".": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([,'’ ][0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3})(\.[0-9]+)?"),
    ",": re.compile(r"([0-9]+|[1-9][0-9]{0,2}([.'’ ][0-9]{3})+)(,[0-9]+)?"),
}
GROUP_SEPARATOR = {".": re.compile("[^0-9.]"), ",": re.compile("[^0-9,]")}
MULTIPLIERS = {"兆": 10**12, "億": 10**8, "千万": 10**7, "百万": 10**6, "万": 10**4, "千": 10**3, "": 1}
MULTIPLIED_TERM = re.compile(rf"([0-9][0-9,]*(?:\.[0-9]+)?)({'|'.join(MULTIPLIERS)})")
MULTIPLIED_NUMBER = re.compile(r"(?:[0-9][0-9,]*(?:\.[0-9]+)?(?:[千百]万|[兆億万千]))+[0-9,]*")
MAX_VALUE_LENGTH = 60


def normalize_width(text: str) -> str:
    """Convert full-width digits, signs and spaces to ASCII. ① and ² are unchanged, because they are not amounts."""
    if text.isascii() or unicodedata.is_normalized("NFKC", text):
        return text.strip()
    return "".join(c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in text).strip()


def expand_multipliers(match: re.Match[str]) -> str:
    """Return a matched number such as 3万5000 in digits, or unchanged if its multipliers do not descend."""
    terms = MULTIPLIED_TERM.findall(match[0])
    multipliers = [MULTIPLIERS[name] for _, name in terms]
    if multipliers != sorted(set(multipliers), reverse=True):
        return match[0]
    return str(sum(Decimal(digits.replace(",", "")) * MULTIPLIERS[name] for digits, name in terms))


def to_amount(text: str, decimal: str = ".") -> tuple[Decimal, str] | None:
    """Return a cell's number and its unit, or None. decimal is the decimal mark."""
    text = normalize_width(text)
    if decimal == "." and PLAIN_NUMBER.fullmatch(text):  # The fast path, which most cells take.
        return Decimal(text), ""
    if len(text) > MAX_VALUE_LENGTH:
        return None
    if decimal == "." and GROUPED_NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "")), ""
    if decimal == "." and not text.isascii():
        text = MULTIPLIED_NUMBER.sub(expand_multipliers, text)
    parenthesized = PARENTHESIZED.fullmatch(text) if "(" in text else None
    match = AMOUNT.fullmatch("".join(parenthesized.groups("")) if parenthesized else text)
    if not match or not DIGIT_GROUPS[decimal].fullmatch(match["digits"]):
        return None
    digits = GROUP_SEPARATOR[decimal].sub("", match["digits"]).replace(",", ".")
    value = Decimal(digits + (match["exponent"] or ""))
    unit = match["prefix"] or match["suffix"] or ""
    unit = UNIT_ALIASES.get(unit, unit)
    # On a Japanese invoice, the dash in ¥1,200- ends the amount and is not a sign.
    has_trailing_sign = match["trailing_sign"] and unit != "¥"
    is_negative = parenthesized or match["sign"] or match["inner_sign"] or has_trailing_sign
    return -value if is_negative else value, unit


def to_number(text: str, decimal: str = ".") -> Decimal | None:
    """Return a cell's number, or None. A percentage is not scaled: 12% is 12."""
    amount = to_amount(text, decimal)
    return amount[0] if amount else None
