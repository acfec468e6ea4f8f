"""Placing claims in a model's history: those since training, and those that are being scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.links.groups import extend_network
from claimsift.links.history import NEVER, History, concatenate_histories
from claimsift.links.history_inputs import link_inputs
from claimsift.links.linking import Linking
from claimsift.links.network import LinkNetwork
from claimsift.links.recording import WrittenOutcomes, record_history
from claimsift.reading.cells.table import ReadOptions, Table
from claimsift.reading.columns.column import TypedColumns
from claimsift.reading.columns.kinds import read_columns
from claimsift.reading.columns.stream import stream_columns
from claimsift.reading.columns.target import read_investigated, read_outcomes
from claimsift.reading.derived.operations import derivations_needed_for, derive
from claimsift.reading.sources.reader import Source
from claimsift.scoring.joins import history_with_same_joins
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact
from claimsift.wording import setting

Model = TypeVar("Model", bound=BaseArtifact)
# A wait this many times the mean one between two claims is no chance.
_LONG_WAIT = 30


@dataclass(frozen=True)
class LinkedClaims:
    """Claims at `rows` of a network, with the values of the model's link inputs by name."""

    network: LinkNetwork
    rows: np.ndarray
    inputs: dict[str, np.ndarray]

    def __getitem__(self, part: slice) -> "LinkedClaims":
        inputs = {name: values[part] for name, values in self.inputs.items()}
        return LinkedClaims(self.network, self.rows[part], inputs)


def outcome_names(model: BaseArtifact) -> list[str]:
    """The columns from which links learn of outcomes. A file may be without them."""
    if not (model.linking and model.linking.knows_outcomes and model.fraud_labels):
        return []
    names = (model.fraud_labels.column, model.roles.outcome_date, model.roles.investigated)
    return [name for name in names if name]


def _unused(name: str, loss: str) -> Finding:
    message = f'Column "{name}" is absent or empty, so links {loss}.'
    return Finding("absent-column", "warning", name, message, "Fill it in.")


def _outcomes(
    model: BaseArtifact, table: Table, options: ReadOptions, notices: list[Finding]
) -> WrittenOutcomes | None:
    labels, roles = model.fraud_labels, model.roles
    if not (outcome_names(model) and labels and table.find(labels.column)):
        return None
    unknown = (*labels.unlabelled, *options.missing_words)
    try:
        outcome = read_outcomes(table, labels.column, labels.positive, labels.negative, unknown)
    except InputError as error:
        hint = "links count known frauds, so correct it, or leave it blank while the claim is open."
        raise InputError(error.message_template, hint, error.column, error.row) from error
    dates = checked = None
    if np.isnan(outcome).all():
        return None
    if roles.outcome_date:
        if not table.find_filled(roles.outcome_date):
            notices.append(_unused(roles.outcome_date, "count none of the file's outcomes"))
            return None
        # The claims' own dates may be what shows whether the day or the month comes first.
        types = model.types_for([roles.outcome_date, roles.time or ""])
        types = [kind for kind in types if table.find(kind.name)]
        dates = read_columns(table, types, options).columns[roles.outcome_date]
    if roles.investigated and table.find(roles.investigated):
        checked = read_investigated(table, roles.investigated)
    return WrittenOutcomes(outcome, dates, labels.delay, checked)


def _recorded(
    model: BaseArtifact,
    batches: Iterable[tuple[Table, TypedColumns]],
    options: ReadOptions,
    notices: list[Finding],
) -> History:
    assert model.linking is not None
    derived = derivations_needed_for(model.derived, model.linking.columns)
    return concatenate_histories(
        [
            record_history(
                model.linking,
                derive(typed.columns, derived),
                _outcomes(model, table, options, notices),
            )
            for table, typed in batches
        ]
    )


def _read_history(
    model: BaseArtifact, linking: Linking, source: Source, options: ReadOptions
) -> tuple[History, list[Finding]]:
    notices: list[Finding] = []
    claims = stream_columns(source, model.types_for(linking.columns), options)
    table, typed = next(batches := iter(claims))
    history = _recorded(model, chain([(table, typed)], batches), options, notices)
    if (history.time == NEVER).all():
        raise InputError(
            f'{table.source}: "{linking.time}" is blank in every claim, so it is no history.',
            "give each claim its date.",
            linking.time,
        )
    if notices:
        raise InputError(
            f"{table.source}: the outcomes have no dates. {notices[0].message}",
            "add the day on which each outcome became known, as in training.",
            notices[0].column,
        )
    if (names := outcome_names(model)) and not table.find(names[0]):
        notices.append(_unused(names[0], "know of no fraud since training"))
    notices += [*table.notices, *claims.notices]
    return history, [replace(each, message=f"{table.source}: " + each.message) for each in notices]


def with_history(
    model: Model, sources: Sequence[Source], options: ReadOptions, claims: Source | None = None
) -> tuple[Model, list[Finding]]:
    """The model with the claims of `sources` added to its history, and what was noticed in them.

    They take the joins of the `claims` to score, where links need them.
    """
    sources = history_with_same_joins(model, sources, claims)
    if not sources:
        return model, []
    if (linking := model.linking) is None:
        raise InputError(
            setting("history") + " is for a model with links, and this one has none.",
            "leave it out, or train again with " + setting("link", "auto") + ".",
        )
    # The sheet that was named is that of the claims to score.
    options = replace(options, sheet=None)
    read = [_read_history(model, linking, source, options) for source in sources]
    parts, notices = [part for part, _ in read], [each for _, found in read for each in found]
    return with_own_history(model, concatenate_histories([linking.history, *parts])), notices


def with_given_history(
    model: Model, history: Source | None, claims: Source, options: ReadOptions
) -> tuple[Model, list[Finding]]:
    """`with_history` for callers in Python, who give one source, a list of them, or none."""
    sources: Sequence[Any] = (
        history if isinstance(history, list | tuple) else [history] * (history is not None)
    )
    return with_history(model, sources, options, claims)


def with_own_history(model: Model, history: History) -> Model:
    """The model, which has links, with this history in place of its own."""
    assert model.linking is not None
    fields: dict[str, Any] = {name: getattr(model, name) for name in type(model).model_fields}
    fields["linking"] = model.linking.model_copy(update={"history": history})
    return model.model_construct(**fields)


def _gap(linking: Linking, new: History) -> list[Finding]:
    """A warning if claims seem to be missing between the history and the new ones."""
    known, first = linking.history.time, new.time.min()
    earlier = known[known <= first]
    if first == NEVER or not earlier.size:
        return []
    gap, pace = first - earlier.max(), np.ptp(earlier) / len(earlier)
    if gap <= max(linking.windows[0], _LONG_WAIT * pace):
        return []
    message = (
        f"No claim is known for the {linking.span(round(gap, 1))} before these. Links miss any "
        "that came in then, so rings are harder to see than the forecast assumes."
    )
    hint = "Give the claims since training to " + setting("history") + "."
    return [Finding("history-gap", "warning", None, message, hint, {"gap": float(gap)})]


def link_claims(
    model: BaseArtifact,
    batches: Iterable[tuple[Table, TypedColumns]],
    options: ReadOptions,
    few: bool = False,
) -> tuple[LinkedClaims | None, list[Finding]]:
    """Place claims among those of the model and of each other, and measure their history.

    `few` gives the same inputs, but keeps the model's index to answer the next call quickly.
    """
    if (linking := model.linking) is None:
        return None, []
    notices: list[Finding] = []
    new = _recorded(model, batches, options, notices)
    if few and model.network:
        network, rows = extend_network(model.network, new)
    else:
        network = LinkNetwork(linking, concatenate_histories([linking.history, new]))
        rows = np.arange(len(linking.history), len(network.history))
        notices += _gap(linking, new)
    return with_link_inputs(model, network, rows), list(dict.fromkeys(notices))


def with_link_inputs(model: BaseArtifact, network: LinkNetwork, rows: np.ndarray) -> LinkedClaims:
    """The claims at these rows, with the link inputs that the model uses."""
    names = {item.name for item in model.inputs}
    used = [item for item in network.linking.inputs if item.name in names]
    values = link_inputs(network, rows, used).T
    inputs = {item.name: each for item, each in zip(used, values, strict=True)}
    return LinkedClaims(network, rows, inputs)
