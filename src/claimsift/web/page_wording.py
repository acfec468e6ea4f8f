"""Word errors and notices for a web page, where a setting is named by its label in the form.

A `Message` is a sequence of plain texts and `Setting`s, each a name with an optional value, so that
a command line can show a setting as a flag and a page as a field. A notice is a warning or a note
for the user.
"""

import re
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
_JOIN_ADVICE = "Add those columns to the file: this page cannot join other tables."
# What a person at a page can do in place of giving a setting that the form lacks.
_ADVICE = {
    "capacity": "Change the number of claims to investigate.",
    "history": "Ask whoever runs the server to start it with the claims since training.",
    "drop": "If that cannot be done, the model must be trained again without that column.",
    "join": _JOIN_ADVICE,
    "config": _JOIN_ADVICE,
}
_OTHER_ADVICE = "If that is wrong, tell whoever trains the model."


def _form_value(setting: Setting) -> str | None:
    """Return a setting's value as the form's list spells it."""
    # The form lists this one encoding under another name than the one that hints propose.
    return "Windows-1252" if setting == Setting("encoding", "cp1252") else setting.value


def _as_form_option(setting: Setting) -> str:
    """Return a setting of the form as a page names it, such as: the option “Separator: ;”."""
    value = "" if setting.value is None else f": {_form_value(setting)}"
    return f"the option “{FORM_LABELS[setting.name]}{value}”"


def _sentences(text: Text) -> list[Message]:
    """Split a text after each full stop that a space follows."""
    sentences = [Message()]
    for part in Message(text).parts:
        first, *later = re.split(r"(?<=\.) ", part) if isinstance(part, str) else [part]
        sentences[-1] = Message(sentences[-1], first)
        sentences += map(Message, later)
    return sentences


def _page_hint(hint: Text) -> str:
    """Render a hint. A sentence that names a setting which the form lacks gives way to advice."""
    sentences = []
    for sentence in _sentences(hint):
        absent = [setting for setting in sentence.settings if setting.name not in FORM_LABELS]
        if absent:
            sentences.append(_ADVICE.get(absent[0].name, _OTHER_ADVICE))
        else:
            sentences.append(render(sentence, _as_form_option))
    return " ".join(dict.fromkeys(sentences))


def _in_message(setting: Setting) -> str:
    """Name a setting in a message. One that the form lacks is not called an option."""
    if setting.name in FORM_LABELS:
        return _as_form_option(setting)
    return "the " + setting.name.replace("_", " ")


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
        "message": render(message, _in_message),
        "hint": _page_hint(hint),
        "settings": settings,
    }


def page_notice(notice: Finding) -> dict[str, Any]:
    """Return a notice's code and severity, with its `page_words`."""
    words = page_words(notice.message, notice.hint)
    return {"code": notice.code, "severity": notice.severity, **words}
