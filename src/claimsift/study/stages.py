"""Expand a plan's grids into the candidates of each stage, and check all before any work starts.

A plan is a study's TOML file. A grid is one of its [[candidates]] tables, in which every
combination of the listed options is a candidate. A stage ranks its candidates by a criterion, on
claims that its protocol splits into folds. The best is the stage's leader, and a later grid can
start from it with `leader_of`. A balance, such as "20/80", is how the classes are resampled.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Any

from claimsift.errors import InputError, nearest_hint
from claimsift.evaluation.money import Money
from claimsift.models.balancing import parse_balance
from claimsift.models.family import Candidate
from claimsift.models.registry import check_candidate, model_name
from claimsift.selection.criteria import CRITERIA as SEARCH_CRITERIA
from claimsift.selection.search import Search, criterion_name, method_name
from claimsift.study.folds import SEARCH_SPLITS, Protocol
from claimsift.study.leave_one_out import LEAVE_ONE_OUT
from claimsift.study.plan import (
    CandidateGrid,
    Evaluation,
    StudyPlan,
    criterion_of,
    plan_error,
    protocol_of,
    require_money,
)
from claimsift.wording import format_count

# The most candidates in one stage.
MAX_CANDIDATES = 2_000
_SVM = "svm-"


@dataclass(frozen=True)
class Pipeline:
    """A candidate model, with the search, if any, that picks its columns anew in each fold.

    That search uses `method` to optimise `criterion`, in at most `budget` fits, and scores each
    subset on this many `splits`. `running_cost` is the money that it costs to use the model.
    """

    candidate: Candidate
    method: str | None = None
    criterion: str = "auc"
    budget: int | None = None
    splits: int = SEARCH_SPLITS
    running_cost: float = 0.0

    @property
    def search_name(self) -> str:
        """The search in words, such as "forward (auc, 60 fits)". It is empty if there is none."""
        if not self.method:
            return ""
        notes = [self.criterion]
        if self.budget:
            notes.append(f"{self.budget} fits")
        if self.splits != SEARCH_SPLITS:
            notes.append(format_count(self.splits, "split"))
        return f"{self.method} ({', '.join(notes)})"

    @property
    def name(self) -> str:
        return self.candidate.name + (f" + {self.search_name}" if self.method else "")

    @property
    def description(self) -> dict[str, Any]:
        """The pipeline's settings, for summary.json and results.csv."""
        candidate = self.candidate
        is_svm = candidate.model.startswith(_SVM)
        return {
            "model": candidate.model,
            "kernel": candidate.model.removeprefix(_SVM) if is_svm else "",
            "balance": candidate.balance,
            "weight": candidate.weight,
            "settings": dict(candidate.settings),
            "steps": [dict(step) for step in candidate.steps],
            "search": self.search_name,
            "running_cost": self.running_cost,
        }

    def search(self, money: Money | None, kept: tuple[int, ...] = ()) -> Search | None:
        """Return the column search to run, or None. It never drops a `kept` column."""
        if self.method is None:
            return None
        return Search(self.method, self.candidate, self.criterion, self.budget, money, kept=kept)


@dataclass(frozen=True)
class Stage:
    """Candidates that are ranked together. A plan without [[stages]] is one stage with no name."""

    name: str
    protocol: Protocol
    criterion: str
    grids: tuple[CandidateGrid, ...]

    @property
    def follows(self) -> list[str]:
        """The earlier stages whose leaders this one takes up."""
        return list(dict.fromkeys(grid.leader_of for grid in self.grids if grid.leader_of))

    def pipelines(self, leaders: Mapping[str, Pipeline]) -> list[Pipeline]:
        """Return the distinct pipelines, given the leaders of earlier stages by stage name.

        A grid that builds on a stage with no leader gives none.
        """
        pipelines: dict[str, Pipeline] = {}
        for grid in self.grids:
            if grid.leader_of is None or grid.leader_of in leaders:
                for pipeline in _expand(grid, self.criterion, leaders):
                    pipelines.setdefault(pipeline.name, pipeline)
        return list(pipelines.values())


def _balance_name(text: str) -> str:
    """Return one spelling for each balance, so that results can be grouped by it."""
    balance = parse_balance(text)
    if balance is None:
        return "none"
    shares = f"{100 * balance.fraud_share:g}/{100 - 100 * balance.fraud_share:g}"
    return f"smote {shares}".removesuffix(" 50/50") if balance.smote else shares


def _candidates(grid: CandidateGrid, base: Candidate) -> Iterator[Candidate]:
    """Yield every combination of a grid's model options. `base` supplies those that it omits."""
    for model, steps, values, balance, weight in product(
        map(model_name, grid.model) if grid.model else [base.model],
        grid.steps or [base.steps],
        product(*grid.settings.values()),
        map(_balance_name, grid.balance or [base.balance]),
        grid.weight or [base.weight],
    ):
        settings = {**base.settings, **dict(zip(grid.settings, values, strict=True))}
        yield Candidate(model, settings, balance, weight, steps)


def _expand(
    grid: CandidateGrid, criterion: str, leaders: Mapping[str, Pipeline]
) -> Iterator[Pipeline]:
    """Yield a grid's pipelines. Unset keys come from the leader that it builds on, or defaults."""
    search_criterion = criterion if criterion in SEARCH_CRITERIA else "auc"
    # A grid without a leader names its models, so the empty model name is never used.
    base = leaders[grid.leader_of] if grid.leader_of else Pipeline(Candidate(""))
    if grid.search_criterion:
        search_criterion = criterion_name(grid.search_criterion)
    elif base.method:
        search_criterion = base.criterion
    for candidate, method in product(
        _candidates(grid, base.candidate), grid.search or [base.method or "none"]
    ):
        yield Pipeline(
            candidate,
            None if method.strip().lower() == "none" else method_name(method),
            search_criterion,
            grid.search_budget or base.budget,
            grid.search_splits or base.splits,
            base.running_cost if grid.running_cost is None else grid.running_cost,
        )


def _grid_size(grid: CandidateGrid) -> int:
    """Count the combinations in a grid."""
    axes = grid.model, grid.balance, grid.weight, grid.steps, grid.search, *grid.settings.values()
    return math.prod(len(axis) for axis in axes if axis)


def _checked_grid(
    grid: CandidateGrid, stage: Stage, plan: StudyPlan, earlier: Mapping[str, Sequence[Pipeline]]
) -> list[Pipeline]:
    """Check and return every pipeline that a grid can give, whichever leads an earlier stage."""
    if (grid.model is None) == (grid.leader_of is None):
        raise InputError(
            'Give either "model" or "leader_of".', 'for example, model = ["logistic", "forest"].'
        )
    if grid.leader_of is not None and grid.leader_of not in earlier:
        hint = nearest_hint(grid.leader_of, earlier) if earlier else "put that stage first."
        raise InputError(f'There is no earlier stage "{grid.leader_of}".', hint)
    possible_leaders = (
        [{grid.leader_of: leader} for leader in earlier[grid.leader_of]] if grid.leader_of else [{}]
    )
    pipelines = {
        pipeline.name: pipeline
        for leaders in possible_leaders
        for pipeline in _expand(grid, stage.criterion, leaders)
    }
    has_search_keys = grid.search_budget or grid.search_criterion or grid.search_splits
    if has_search_keys and not any(pipeline.method for pipeline in pipelines.values()):
        raise InputError(
            'The keys that start with "search_" need a search.', 'add search = "annealing".'
        )
    for pipeline in pipelines.values():
        check_candidate(pipeline.candidate)
        if pipeline.method and stage.protocol.name == LEAVE_ONE_OUT:
            raise InputError(
                "Leave-one-out would repeat the column search for every claim.",
                'add search = "none", or choose another protocol.',
            )
        if pipeline.method and pipeline.criterion == "money":
            require_money(plan)
        if pipeline.budget and pipeline.budget < pipeline.splits:
            raise InputError(
                f"The search_budget is {pipeline.budget}, "
                f"and one subset takes {pipeline.splits} fits.",
                "raise it, or leave it out.",
            )
    return list(pipelines.values())


@contextmanager
def _errors_prefixed_with(where: str) -> Iterator[None]:
    """Reword any input error in this block in a plan's terms, and begin it with `where`."""
    try:
        yield
    except InputError as error:
        plain = plan_error(error)
        message = plain.message[0].lower() + plain.message[1:]
        raise InputError(f"{where}: {message}", plain.hint) from None


def stages_of(plan: StudyPlan, source: str) -> list[Stage]:
    """Check a plan and list its stages. `source` names the plan in errors."""
    tables: Mapping[str, Evaluation] = {table.name: table for table in plan.stages} or {"": plan}
    stages = []
    earlier: dict[str, list[Pipeline]] = {}
    for name, table in tables.items():
        where = f'{source}, stage "{name}"' if name else source
        with _errors_prefixed_with(where):
            stage = Stage(
                name, protocol_of(table, plan), criterion_of(table, plan), table.candidates
            )
            size = sum(map(_grid_size, stage.grids))
            if not 0 < size <= MAX_CANDIDATES:
                raise InputError(
                    f"There are {size:,} candidates, and a stage takes 1 to {MAX_CANDIDATES:,}.",
                    "shorten the lists." if size else "add a [[stages.candidates]] table.",
                )
        pipelines = []
        for number, grid in enumerate(stage.grids, 1):
            with _errors_prefixed_with(f"{where}, candidates #{number}"):
                pipelines += _checked_grid(grid, stage, plan, earlier)
        earlier[name] = pipelines
        stages.append(stage)
    return stages
