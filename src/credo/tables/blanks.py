"""The texts that stand for no value. This needs no table library, so it is quick to import."""

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
BLANKS = frozenset(("", "?", "na", "n/a", "null", "nan", "<na>", r"\n", *_SPREADSHEET_ERRORS))


def is_blank(text: str) -> bool:
    return text.strip().lower() in BLANKS
