"""Notes that were written after an investigation, and so give its outcome away."""

import re

import numpy as np

from claimsift.dataset.checks.column_facts import ColumnFacts
from claimsift.findings import Finding
from claimsift.scoring.inputs.text import MIN_TEXTS, texts_at, tokenise
from claimsift.wording import setting

_MAX_OF_A_SIDE, _MAX_QUOTED = 15_000, 4
_OF_AN_INVESTIGATION = re.compile(
    r"\b(siu|fraud\w*|frode|betrug\w*|investig\w*|ermittl\w*|enquête\w*|repudiat\w*|declined|denied|"
    r"voided|rejected|abgelehnt|rechazad\w*|referred|referral|suspicious|suspected|staged|"
    r"fabricated|dishonest\w*|prosecut\w*)\b"
)
# A token gives the outcome away if this share of one side has it, at this odds ratio.
_LIMITS = ((0.5, 100), (0.2, 300))
_LIMITS_OF_INVESTIGATIONS = (0.02, 8)


def written_afterwards(facts: ColumnFacts) -> Finding | None:
    """Words that are in many frauds and hardly any honest claim, or the other way round."""
    column = facts.column
    sides = [np.flatnonzero(facts.outcome == side) for side in (0, 1)]
    # Texts are numbered in alphabetical order, so the sample does not hang on the file's order.
    sides = [
        rows[np.argsort(column.values[rows])][:: 1 + len(rows) // _MAX_OF_A_SIDE] for rows in sides
    ]
    sizes = np.array([len(rows) for rows in sides])[:, None]
    if sizes.min() < MIN_TEXTS:
        return None
    tokens = tokenise(texts_at(column, np.concatenate(sides)))
    count = len(tokens.distinct)
    text, code = np.divmod(
        np.unique(tokens.text.astype(np.int64) * count + tokens.code), count or 1
    )
    held = np.bincount((text >= sizes[0]) * count + code, minlength=2 * count).reshape(2, count)
    odds = (held + 0.5) / (sizes - held + 0.5)
    share, ratio = held / sizes, odds / odds[::-1]
    telling = np.any([(share >= least) & (ratio >= times) for least, times in _LIMITS], axis=0)
    least, times = _LIMITS_OF_INVESTIGATIONS
    for raised in np.flatnonzero((share[1] >= least) & (ratio[1] >= times)):
        telling[1, raised] |= bool(_OF_AN_INVESTIGATION.search(tokens.distinct[raised]))
    telling &= held >= MIN_TEXTS
    if not telling.any():
        return None

    side = int(telling[1].any())
    ranked = sorted(
        np.flatnonzero(telling[side]),
        key=lambda code: (-held[side, code], -len(tokens.distinct[code]), tokens.distinct[code]),
    )
    quoted: list[str] = []
    for token in (tokens.distinct[code] for code in ranked):
        if not any(token in earlier.split() for earlier in quoted):
            quoted.append(token)
    listed = ", ".join(f'"{token}"' for token in quoted[:_MAX_QUOTED])
    honest, frauds = share[:, ranked[0]]
    return Finding(
        "gives-label-away",
        "warning",
        facts.name,
        f'"{facts.name}" gives the label away, with the words {listed}. The first of these is in '
        f"{frauds:.0%} of frauds and {honest:.1%} of honest claims, as if written afterwards.",
        "It is left out. Export the text as it was when each claim came in. If this is that text, "
        "pass " + setting("keep") + ".",
        {"words": listed, "frauds": float(frauds), "honest": float(honest)},
    )
