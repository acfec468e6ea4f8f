"""Errors and notices in the page's words: a setting is named by its label in the page's form."""

from typing import Any

from claimsift.wording import Message, Setting, Text, render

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


def page_words(message: Text, hint: Text) -> dict[str, Any]:
    """Render a message and its hint, and list the form's `settings` that they name."""
    # A value in the message is the one that failed, so only the hint's values are offered.
    proposed = Message(hint).settings
    settings = [
        {
            "name": setting.name,
            "label": FORM_LABELS[setting.name],
            "value": _form_value(setting) if setting in proposed else None,
        }
        for setting in dict.fromkeys(Message(message, hint).settings)
        if setting.name in FORM_LABELS
    ]
    return {
        "message": render(message, as_option),
        "hint": render(hint, as_option),
        "settings": settings,
    }
