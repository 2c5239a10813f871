"""The reference records of a kern file, such as `!!!COM:`, as fields."""

from __future__ import annotations

from pcsearch.readers.headers import filled, join_values, title_fields

#: For each field, its reference records, best first. COA is the attributed composer, COS the
#: suspected one, COL a stage name and COC a group.
_FIELDS = {
    "composer": ("COM", "COA", "COS", "COL", "COC"),
    "year": ("ODT",),
    "opus": ("OPS",),
    "work": ("OPR",),
    "movement": ("OMD",),
    "catalogue": ("SCT", "SCA"),
    "genre": ("AGN",),
    "lyricist": ("LYR", "LIB"),
    "arranger": ("LAR", "LOR"),
}


def records_to_header(records: dict[str, list[str]]) -> dict[str, str]:
    def values(*codes: str) -> list[list[str]]:
        return [filled(records.get(code + mark, ())) for code in codes for mark in ("", "@")]

    header = title_fields(
        title for titles in values("OTL", "XEN", "OTP", "OTA") for title in titles
    )
    for name, codes in _FIELDS.items():
        header[name] = join_values(next(filter(None, values(*codes)), ()))
    return header
