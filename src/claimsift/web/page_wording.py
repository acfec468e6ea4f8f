"""Word errors and notices for a web page, where a setting is named by its label in the form."""

from typing import Any

from claimsift.findings import Finding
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


def _as_form_option(setting: Setting) -> str:
    """Return a setting as a page names it, such as: the option “Separator: ;”."""
    label = FORM_LABELS.get(setting.name, setting.name.replace("_", " "))
    if setting.value is None:
        return f"the option “{label}”"
    return f"the option “{label}: {_form_value(setting)}”"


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
        "message": render(message, _as_form_option),
        "hint": render(hint, _as_form_option),
        "settings": settings,
    }


def page_notice(notice: Finding) -> dict[str, Any]:
    """Return a notice's code and severity, with its `page_words`."""
    words = page_words(notice.message, notice.hint)
    return {"code": notice.code, "severity": notice.severity, **words}
