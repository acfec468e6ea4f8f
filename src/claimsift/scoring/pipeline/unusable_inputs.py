"""Refusing a large batch in which an important input is blank or wholly unlike training."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from claimsift.errors import InputError
from claimsift.reading.cells.names import caseless, loose_name
from claimsift.reading.columns.column import Column, Columns
from claimsift.reading.derived.operations import derivations_needed_for, derive, source_names
from claimsift.reading.parsing.readings import missing_tag
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact
from claimsift.wording import abbreviate_list, setting

LARGE_BATCH = 100
_MAX_NAMED = 5
# An input matters if it accounts for this share of the differences between scores.
_LEAST_IMPORTANCE = 0.02
# A column that was mostly blank in training may well be blank in a whole batch.
_MAX_BLANK_IN_TRAINING = 0.8
# A number is out of range if nearly all its values are beyond the same outer tenth of training's,
# and some are far outside its whole range. Amounts are so skewed that many stay inside it in pence.
_NEARLY_ALL = 0.9
_LEAST_EXTREME = 0.1
_MIN_VALUES = 30
# A year or a counter passes its range in training as time goes by, but only by a small share.
_LEAST_MARGIN = 0.25


def _levels_in(column: Column) -> list[str]:
    return [column.levels[code] for code in np.unique(column.values[~column.missing])]


def _has_fixed_values(item: Input | None) -> bool:
    """Test for a category without rare values in training, so that new ones are not expected."""
    return item is not None and item.is_category and not item.rare


def _is_blank(column: Column, item: Input | None) -> bool:
    """Test whether every cell is empty, or is a word such as NULL that training never saw."""
    if item is None or not item.is_category:
        return bool(column.missing.all())
    levels = _levels_in(column)
    return all(missing_tag(caseless(level)) and not item.has_seen(level) for level in levels)


def _important_columns(model: BaseArtifact) -> list[str]:
    """List the file's columns that matter to the scores and were usually filled in training."""
    facts = model.facts
    importance, shares = facts.importance, defaultdict[str, float](float)
    for item in model.inputs:
        for name in source_names(model.derived, item.sources):
            shares[loose_name(name)] += importance.get(item.name) or 0
    most_blanks = _MAX_BLANK_IN_TRAINING * (facts.rows or 0)
    return [
        kind.name
        for kind in model.needed_types
        if shares[loose_name(kind.name)] >= _LEAST_IMPORTANCE
        and kind.name in facts.columns
        and facts.columns[kind.name].missing <= most_blanks
    ]


@dataclass
class _RangeTally:
    """Counts how a number's values lie against those in training.

    `span` has training's least and greatest value, and `usual` the range of its middle 80%.
    `unusual` and `extreme` count the values that are too low, and those that are too high.
    """

    name: str
    span: tuple[float, float]
    usual: tuple[float, float]
    placeholders: tuple[float, ...] = ()
    values: int = 0
    total: float = 0
    unusual: np.ndarray = field(default_factory=lambda: np.zeros(2, int))
    extreme: np.ndarray = field(default_factory=lambda: np.zeros(2, int))

    def add(self, values: np.ndarray) -> None:
        low, high = self.span
        # A zero is the same in every unit, so it shows nothing if training had zeros too.
        ignored = (*self.placeholders, 0) if low <= 0 <= high else self.placeholders
        values = values[~np.isnan(values) & ~np.isin(values, ignored)]
        floor = low - max(high - low, _LEAST_MARGIN * abs(low))
        ceiling = high + max(high - low, _LEAST_MARGIN * abs(high))
        if low > 0:
            floor = max(floor, low / 2)
        self.values += len(values)
        self.total += float(values.sum())
        self.unusual += [np.sum(values <= self.usual[0]), np.sum(values > self.usual[1])]
        self.extreme += [np.sum(values < floor), np.sum(values > ceiling)]

    @property
    def fault(self) -> str | None:
        """Describe the values if nearly all have moved one way, as in a change of unit."""
        has_moved = (self.unusual >= _NEARLY_ALL * self.values) & (
            self.extreme >= _LEAST_EXTREME * self.values
        )
        if self.values < _MIN_VALUES or not has_moved.any():
            return None
        side = int(has_moved.argmax())
        mean, low, high = (_figure(value) for value in (self.total / self.values, *self.span))
        return (
            f'column "{self.name}" is far {("lower", "higher")[side]} than in training in '
            f"{self.unusual[side]:,} claims: its values average {mean}, "
            f"and ran from {low} to {high} in training"
        )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{value:.4g}"


def _range_tallies(model: BaseArtifact) -> list[_RangeTally]:
    """Start a tally for each important number, and for the amount, which decides the savings."""
    facts, amount, tallies = model.facts, model.roles.amount, {}
    if amount and amount in model.needed_names and (span := facts.span(amount)):
        tallies[amount] = _RangeTally(amount, span, span)
    importance = facts.importance
    for item, histogram in zip(model.inputs, model.histograms, strict=True):
        matters = item.name == amount or (importance.get(item.name) or 0) >= _LEAST_IMPORTANCE
        if matters and item.kind == "number" and not item.is_computed and histogram.span:
            edges = histogram.edges
            usual = histogram.span if edges is None or not len(edges) else (edges[0], edges[-1])
            tallies[item.name] = _RangeTally(item.name, histogram.span, usual, item.odd_values)
    return list(tallies.values())


class UnusableInputs:
    """Tracks, over the batches of a file, which important columns cannot be scored.

    With `allow_blanks`, only the ranges of numbers are checked, and batches may lack columns.
    """

    def __init__(self, model: BaseArtifact, allow_blanks: bool = False) -> None:
        self._model = model
        self._inputs = {item.name: item for item in model.inputs}
        self._blank = [] if allow_blanks else _important_columns(model)
        # The values so far of each important category that has had none of training's values.
        self._unseen: dict[str, set[str]] = {
            name: set()
            for name in self._blank
            if _has_fixed_values(self._inputs.get(name)) and name != model.roles.time
        }
        self._tallies = _range_tallies(model)
        self._claims = 0
        self._source = ""

    def see(self, source: str, claims: int, columns: Columns) -> None:
        self._source = source
        self._claims += claims
        self._blank = [
            name for name in self._blank if _is_blank(columns[name], self._inputs.get(name))
        ]
        for name in list(self._unseen):
            levels = _levels_in(columns[name])
            if any(map(self._inputs[name].has_seen, levels)):
                del self._unseen[name]
            else:
                self._unseen[name].update(levels)
        for tally in self._tallies:
            if all(kind.name in columns for kind in self._model.types_for([tally.name])):
                operations = derivations_needed_for(self._model.derived, [tally.name])
                tally.add(derive(columns, operations)[tally.name].values)

    def refuse(self) -> None:
        """Raise an error that names the unusable columns, if the file is large and has any."""
        if self._claims >= LARGE_BATCH:
            self._refuse_blanks()
            self._refuse_unseen()
            self._refuse_ranges()

    def _refuse_blanks(self) -> None:
        if not self._blank:
            return
        names = ", ".join(f'"{name}"' for name in self._blank)
        subject = f"column {names} is" if len(self._blank) == 1 else f"columns {names} are"
        raise InputError(
            f"{self._source}: {subject} blank in all {self._claims:,} claims, "
            "and the model's scores depend on those values.",
            "export the values, since words such as NA are blanks too. If a new claim does not "
            "have them yet, train again with " + setting("drop", self._blank[0]) + ".",
            self._blank[0],
        )

    def _refuse_unseen(self) -> None:
        for name, values in self._unseen.items():
            # One new value is a batch from a new source, such as a new branch.
            if len(values) > 1:
                found, trained = (
                    abbreviate_list([f'"{level}"' for level in levels], _MAX_NAMED)
                    for levels in (sorted(values), self._inputs[name].levels)
                )
                raise InputError(
                    f'{self._source}: column "{name}" has {found}, and none of the '
                    f"{self._claims:,} claims has a value that training had: {trained}.",
                    "write the values as in training. If they have changed for good, train again "
                    "with claims that have them, or with " + setting("drop", name) + ".",
                    name,
                )

    def _refuse_ranges(self) -> None:
        faults = {tally.name: fault for tally in self._tallies if (fault := tally.fault)}
        if faults:
            raise InputError(
                f"{self._source}: {'; '.join(faults.values())}. "
                "The model cannot score such values.",
                "convert the values to the unit of the training file, such as pounds for pence, "
                "and check the decimal mark. If they are right, train again with such claims.",
                next(iter(faults)),
            )
