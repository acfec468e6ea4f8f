"""Planning a dataset's links, and the inputs that its own history gives each claim."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import product

import numpy as np

from claimsift.dataset.checks.parties import CONTACT_WORDS, POLICYHOLDER_WORDS
from claimsift.dataset.dataset import Dataset
from claimsift.dataset.settings import LinkColumns
from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.links.column_values import infer_link_format
from claimsift.links.history import NEVER, History
from claimsift.links.history_inputs import link_inputs
from claimsift.links.linking import (
    OF_AMOUNTS,
    OF_OUTCOMES,
    Link,
    Linking,
    LinkInput,
    Measure,
)
from claimsift.links.network import LinkNetwork
from claimsift.links.recording import WrittenOutcomes, derive_key, record_history
from claimsift.reading.columns.column import Column, Columns
from claimsift.reading.parsing.name_words import has_word
from claimsift.scoring.inputs.features import MAX_LEVELS, MIN_CLAIMS_PER_LEVEL, Input
from claimsift.scoring.model_file.fraud_artifact import Roles
from claimsift.wording import setting

_DAYS = (1 / 24, 0.25, 1, 7, 30, 90, 365, 1095)
_SHARES_OF_A_SCALE = (0.03, 0.15, 0.5)
# The longest window leaves part of the history in which it is full.
_LONGEST_WINDOW = 0.7
_FEW_CLAIMS = 15
# Dates stand for weeks, months or years if more than this share of the claims share theirs with
# another claim, and are this many days or more from the next date.
_MAX_COARSE_SHARE, _COARSE_GAP_DAYS = 0.1, 7
# Categories with digits in their names would be taken for ordered bands.
_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_AMOUNT_WORDS = r"amount|amt|cost|payout|claimed|loss|estimate|.*betrag|montant|importe?o?|bedrag"
_ID_WORDS = r"id|ref|reference|key|uuid|claim|case"
_NAMES: dict[Measure, str] = {
    "claims": "earlier claims",
    "days_since_claim": "time since the last claim",
    "other_parties": "other parties",
    "claims_of_others": "claims of other parties",
    "frauds": "known frauds",
    "fraud_rate": "known fraud rate",
    "days_since_fraud": "time since the last known fraud",
    "honest_since_fraud": "honest claims since the last fraud",
    "frauds_in_a_row": "known frauds in a row",
    "amount_ratio": "amount over the usual",
    "recent_amount_ratio": "amounts over the usual",
    "group_claims": "earlier claims",
    "group_parties": "other parties",
    "group_frauds": "known frauds",
}


def _time(columns: Columns, roles: Roles) -> Column:
    time = columns.get(roles.time or "")
    if time is None or time.kind not in ("date", "number") or time.missing.all():
        found = f'"{time.name}" holds no dates' if time else "no such column was found"
        raise InputError(
            setting("link") + f" needs each claim's date, to know which came first, and {found}.",
            "name a column of dates with " + setting("time") + ".",
            roles.time,
        )
    return time


def _windows(time: Column) -> tuple[float, ...]:
    """Up to three windows, sized to the length of the history and to how finely it is dated."""
    known = time.values[~time.missing]
    span, whole = float(np.ptp(np.quantile(known, [0.01, 0.99]))), not (known % 1).any()
    if time.kind != "date":
        sizes = (float(f"{span * share:.1g}") for share in _SHARES_OF_A_SCALE)
        return tuple(sorted({max(round(size), 1) if whole else size or 1 for size in sizes}))
    steps = [days for days in _DAYS if days >= 1 or not whole]
    return tuple([days for days in steps if days <= _LONGEST_WINDOW * span][-3:] or steps[:1])


def equal_times_are_simultaneous(time: Column) -> bool:
    """Tell whether claims with the same time were known together.

    That holds for days and timestamps. It does not for dates that stand for a longer period, where
    a claim would see its future, nor for numbers, whose unit is not known.
    """
    if time.kind != "date":
        return False
    dates, claims = np.unique(time.values[~time.missing], return_counts=True)
    if len(dates) < 2:
        return False
    gaps = np.diff(dates)
    # The last date is taken to cover as long a period as the one before it.
    is_coarse = (np.r_[gaps, gaps[-1]].round() >= _COARSE_GAP_DAYS) & (claims > 1)
    return bool(claims[is_coarse].sum() <= _MAX_COARSE_SHARE * claims.sum())


def _claims_by_value(history: History, link: int) -> tuple[np.ndarray, np.ndarray]:
    """The hashes of a link's values, and how many claims each has."""
    rows, values = history.mentions[link].rows, history.mentions[link].values
    once = np.unique(values * np.uint64(3) + history.claim[rows], return_index=True)[1]
    return np.unique(values[once], return_counts=True)


def _usual_claims(claims: np.ndarray) -> float:
    """The number of claims that the value of the median claim has."""
    return float(np.median(claims.repeat(claims))) if claims.size else 0.0


def _as_category(link: int, name: str, hashes: np.ndarray, claims: np.ndarray) -> list[LinkInput]:
    """A link whose values recur, as garages do, is still the category that it would have been."""
    if _usual_claims(claims) < MIN_CLAIMS_PER_LEVEL:
        return []
    common = np.sort(np.argsort(-claims, kind="stable")[:MAX_LEVELS])
    common = common[claims[common] >= MIN_CLAIMS_PER_LEVEL]
    return [
        LinkInput(name=f"{name}: its own record", measure="value", link=link, hashes=hashes[common])
    ]


def _model_input(item: LinkInput) -> Input:
    if item.hashes is None:
        return Input(name=item.name, kind="number", origin="link")
    names = (
        f"hashed value {digest[:8].translate(_LETTERS)}"
        for digest in map("{:016x}".format, item.hashes.tolist())
    )
    return Input(name=item.name, kind="category", levels=tuple(names), origin="link")


def _policyholder(links: Sequence[Link]) -> int | None:
    parties = [
        (at, link.name) for at, link in enumerate(links) if not has_word(link.name, CONTACT_WORDS)
    ]
    return next(
        (at for words in POLICYHOLDER_WORDS for at, name in parties if has_word(name, words)), None
    )


def _with_parties(linking: Linking, sizes: list[float]) -> Linking:
    """Say which links join groups, and whose claims each link's are.

    That is the policyholder, or else another party that few claims share: an account with five
    phones is five people's. `sizes` has the usual number of claims of each link's values.
    """
    history, holder = linking.history, _policyholder(linking.links)
    small = [at for at, size in enumerate(sizes) if 0 < size <= _FEW_CLAIMS]
    small.sort(key=lambda at: (-round(len(history.mentions[at].rows) / len(history), 1), sizes[at]))
    links = []
    for position, link in enumerate(linking.links):
        others = [at for at in (small if holder is None else [holder]) if at != position]
        facts = {"joins_groups": position in small, "party": next(iter(others), None)}
        links.append(link.model_copy(update=facts))
    return linking.model_copy(update={"links": tuple(links), "policyholder": holder})


def _measures(link: Link, windows: Sequence[float]) -> Iterator[tuple[Measure, float | None]]:
    """Rates and usual amounts need many claims of a value, and few claims are counted instead."""
    middle = windows[len(windows) // 2]
    yield from (("claims", window) for window in windows)
    yield "days_since_claim", None
    yield "days_since_fraud", None
    yield "amount_ratio", None
    if link.joins_groups:
        yield "frauds", None
        if link.party is not None:
            yield "other_parties", None
            yield "claims_of_others", middle
    else:
        yield from (("fraud_rate", window) for window in windows)
        yield "honest_since_fraud", None
        yield "frauds_in_a_row", None
        yield from (("recent_amount_ratio", window) for window in windows[:2])


def _input(
    linking: Linking,
    link: int | None,
    measure: Measure,
    window: float | None,
    unlike: int | None = None,
) -> LinkInput:
    owner = "Linked group" if link is None else linking.links[link].name
    what = (
        _NAMES[measure] if unlike is None else f"claims with another {linking.links[unlike].name}"
    )
    if linking.sees_same_time and measure in ("claims", "group_claims") and unlike is None:
        what = "other claims"
    name = f"{owner}: {what}" + (f" in {linking.span(window)}" if window else "")
    return LinkInput(name=name, measure=measure, link=link, window=window, unlike=unlike)


def _inputs(linking: Linking) -> list[LinkInput]:
    wanted: list[tuple[int | None, Measure, float | None]] = [
        (position, *measure)
        for position, link in enumerate(linking.links)
        for measure in _measures(link, linking.windows)
    ]
    if any(link.joins_groups for link in linking.links):
        # Over all time, groups would grow with the history, and next year's would look like rings.
        size: Measure = "group_claims" if linking.policyholder is None else "group_parties"
        wanted += [(None, size, window) for window in linking.windows[-2:]]
        wanted += [(None, "group_frauds", None)]
    unknown = OF_OUTCOMES * (not linking.knows_outcomes) + OF_AMOUNTS * (not linking.amount)
    inputs = [_input(linking, *each) for each in wanted]
    joining = [at for at, link in enumerate(linking.links) if link.joins_groups]
    for at, window in product(joining if len(joining) > 1 else (), linking.windows[-2:]):
        inputs.append(_input(linking, None, "group_claims", window, unlike=at))
    return [item for item in inputs if item.measure not in unknown]


def _amount(dataset: Dataset) -> str | None:
    """The input that is the amount, or else the first that is a number and is called one."""
    numbers = [item.name for item in dataset.features.inputs if item.kind == "number"]
    named = (name for name in numbers if has_word(name, _AMOUNT_WORDS))
    return dataset.roles.amount if dataset.roles.amount in numbers else next(named, None)


def _ids(dataset: Dataset) -> tuple[str, ...]:
    """The claim's key, or else the first identifier that is called one and never repeats."""
    unique = (
        (name,)
        for name, column in dataset.columns.items()
        if (why := dataset.left_out.get(name)) and why.code in ("id", "identifier", "row-counter")
        if why.code == "id" or has_word(name, _ID_WORDS)
        if len(np.unique(column.values)) == len(dataset)
    )
    return dataset.roles.claim_key or next(unique, ())


def _link(name: str, columns: list[Column]) -> Link:
    return Link(
        name=name,
        columns=tuple(column.name for column in columns),
        normaliser=2,
        **asdict(infer_link_format(columns)),
    )


def _plan(dataset: Dataset, links: list[Link], columns: Columns, knows_outcomes: bool) -> Linking:
    """All that recording a history needs."""
    ids, time = _ids(dataset), _time(columns, dataset.roles)
    return Linking.model_construct(
        links=tuple(links),
        time=time.name,
        unit="days" if time.kind == "date" else f"units of {time.name}",
        windows=_windows(time),
        key=derive_key(links, columns, time),
        amount=_amount(dataset),
        ids=ids,
        ids_are_keys=ids == dataset.roles.claim_key != (),
        knows_outcomes=knows_outcomes,
        sees_same_time=equal_times_are_simultaneous(time),
    )


def with_links(
    dataset: Dataset,
    chosen: Sequence[LinkColumns],
    columns: Columns,
    rows: np.ndarray | slice,
    outcomes: WrittenOutcomes,
) -> Dataset:
    """The dataset with its links and their inputs. It is the `rows` of `columns` and `outcomes`."""
    links = [
        _link(link.name, [columns[name] for name in passed])
        for link in chosen
        if (passed := [name for name in link.columns if dataset.left_out[name].code == "link"])
    ]
    if not links:
        return dataset
    plan = _plan(dataset, links, columns, outcomes.are_timed)
    history = record_history(plan, columns, outcomes)
    counts = [_claims_by_value(history, at) for at in range(len(links))]
    sizes = [_usual_claims(claims) for _, claims in counts]
    linking = _with_parties(plan.model_copy(update={"history": history}), sizes)
    inputs = _inputs(linking)
    for at, link in enumerate(links):
        inputs += _as_category(at, link.name, *counts[at])
    values = link_inputs(LinkNetwork(linking, history), np.arange(len(history))[rows], inputs).T
    varied = [at for at, each in enumerate(values) if np.ptp(np.nan_to_num(each, nan=-1)) > 0]
    order = np.lexsort((history.known_from, history.amount, history.claim, history.time))
    order, places = order[history.time[order] < NEVER], np.full(len(history), -1)
    places[order] = np.arange(len(order))
    stored = {"inputs": tuple(inputs[at] for at in varied), "history": history.take(order)}
    named = [_model_input(inputs[at]) for at in varied]
    untimed = dataset.labels is not None and not outcomes.are_timed
    return replace(
        dataset,
        linking=linking.model_copy(update=stored),
        history_rows=places[rows],
        features=dataset.features.with_inputs(named, [values[at] for at in varied]),
        findings=(*dataset.findings, *[_without_outcomes()] * untimed),
    )


def _without_outcomes() -> Finding:
    return Finding(
        "links-without-outcomes",
        "warning",
        None,
        "Nothing says when each outcome became known, so links count claims but not known frauds.",
        "To add those, pass "
        + setting("outcome_date", "COL")
        + ", or the usual wait, such as "
        + setting("outcome_delay", "90d")
        + ".",
    )
