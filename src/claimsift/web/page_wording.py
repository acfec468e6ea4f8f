"""Errors and notices in the page's words: a setting is named by its label in the page's form."""

from typing import Any

from claimsift.wording import Phrase, Setting, worded

FORM_LABELS = {
    "sep": "Separator",
    "encoding": "Encoding",
    "sheet": "Sheet",
    "decimal": "Decimal mark",
    "date_format": "Date format",
    "missing": "Blank words",
}


def _form_value(setting: Setting) -> str | None:
    """Return a setting's value as the form's list spells it."""
    return "Windows-1252" if setting == Setting("encoding", "cp1252") else setting.value


def as_option(setting: Setting) -> str:
    label = FORM_LABELS.get(setting.name, setting.name.replace("_", " "))
    return f"the option “{label}{'' if setting.value is None else f': {_form_value(setting)}'}”"


def page_words(message: str, hint: str) -> dict[str, Any]:
    """A message and its hint, with the form's `settings` that they name, for the page to offer."""
    parts = [part for text in (message, hint) if isinstance(text, Phrase) for part in text.parts]
    proposed = hint.parts if isinstance(hint, Phrase) else ()
    settings = [
        # A value in the message is the one that failed, so only the hint's are offered.
        {
            "name": p.name,
            "label": FORM_LABELS[p.name],
            "value": _form_value(p) if p in proposed else None,
        }
        for p in dict.fromkeys(parts)
        if isinstance(p, Setting) and p.name in FORM_LABELS
    ]
    message, hint = worded(message, as_option), worded(hint, as_option)
    return {"message": message, "hint": hint, "settings": settings}
