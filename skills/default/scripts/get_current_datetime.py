#!/usr/bin/env python3
"""Print the current date and time as JSON, in any IANA time zone.

Usage: get_current_datetime.py, with {} or {"timezone": "Asia/Tokyo"} on standard input
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from datetime import datetime, timedelta, timezone

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
ZONE_FOLDERS = ("/usr/share/zoneinfo", "/usr/lib/zoneinfo", "/usr/share/lib/zoneinfo", "/etc/zoneinfo")
REIWA_YEAR_ZERO = 2018


def get_windows_offset(zone: str) -> timedelta:
    """Return the current UTC offset of zone from the ICU library of Windows, where Python has no time zone data."""
    import ctypes

    zone_offset_field, dst_offset_field = 15, 16
    icu = ctypes.CDLL("icu.dll")
    icu.ucal_open.restype = ctypes.c_void_p
    status = ctypes.byref(ctypes.c_int(0))
    calendar = ctypes.c_void_p(icu.ucal_open(zone, -1, None, 0, status))
    zone_id = ctypes.create_unicode_buffer(128)
    if calendar:
        icu.ucal_getTimeZoneID(calendar, zone_id, len(zone_id), status)
    if zone_id.value in ("", "Etc/Unknown"):
        raise LookupError(zone)
    return timedelta(milliseconds=sum(icu.ucal_get(calendar, field, status) for field in (zone_offset_field, dst_offset_field)))


def now_in(zone: str) -> datetime:
    """Return the time in a zone, or raise LookupError."""
    if not re.fullmatch(r"[A-Za-z][\w+-]*(/[\w+-]+)*", zone):
        raise LookupError(zone)
    if sys.version_info >= (3, 9):
        from zoneinfo import ZoneInfo

        try:
            return datetime.now(ZoneInfo(zone))
        except LookupError:
            if os.name != "nt":
                raise
    if os.name == "nt":
        return datetime.now(timezone(get_windows_offset(zone)))
    # Before zoneinfo there is only the C library, which takes an unknown name for UTC.
    if not any(os.path.isfile(os.path.join(folder, zone)) for folder in ZONE_FOLDERS):
        raise LookupError(zone)
    os.environ["TZ"] = zone
    time.tzset()
    return datetime.now().astimezone()


def local_zone() -> str:
    """Return the machine's IANA zone, or "" if it does not name one."""
    if "TZ" in os.environ:
        return os.environ["TZ"].lstrip(":").rpartition("zoneinfo/")[2]
    return os.path.realpath("/etc/localtime").partition("zoneinfo/")[2]


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")
    try:
        zone = json.loads(sys.stdin.buffer.read().strip() or "{}").get("timezone", "").strip()
    except (ValueError, AttributeError):
        sys.exit('Send a JSON object on standard input, such as {"timezone": "Asia/Tokyo"}.')
    if os.name == "nt" and not zone and "/" in local_zone():  # The C library of Windows misreads an IANA name in TZ.
        zone = local_zone()
    try:
        now = now_in(zone) if zone else datetime.now().astimezone()
    except (LookupError, OSError, ValueError):
        sys.exit(f"This machine knows no time zone {zone!r}. Give an IANA name, such as Asia/Tokyo.")
    iso = now.isoformat(timespec="seconds")
    result = {
        "datetime": iso,
        "weekday": WEEKDAYS[now.weekday()],
        "timezone": zone or local_zone() or now.tzname(),
        "abbreviation": now.tzname(),
        "utc_offset": iso[-6:],
        "weekday_ja": "月火水木金土日"[now.weekday()] + "曜日",
        "date_ja": f"令和{now.year - REIWA_YEAR_ZERO}年{now.month}月{now.day}日",
    }
    print(json.dumps(result, ensure_ascii=False, indent=2))


if __name__ == "__main__":
    main()
