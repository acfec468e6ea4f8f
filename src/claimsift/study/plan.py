"""Read and check a study plan: the TOML file that says which models to compare, and how.

A plan has stages, each of which ranks some candidate models by a criterion, such as the AUC. The
best is the stage's leader. A protocol is a way to split the claims, such as "k-fold", or "forward"
in time.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictInt, model_validator

from claimsift.config import Config, TextListSetting, TextSetting, load_settings
from claimsift.dataset.settings import ClaimSettings, ReadSettings
from claimsift.errors import InputError, nearest_hint
from claimsift.study.criteria import CRITERIA
from claimsift.study.folds import PROTOCOLS, Protocol
from claimsift.training.settings import TrainSettings
from claimsift.wording import Setting, as_flag, render

# The keys that `claimsift study` also takes as flags.
_FLAGS = {*ReadSettings.model_fields, "claims", "table", "query", "join", "book", "seed"}
# Other accepted spellings of protocols and criteria, each with its standard name.
_SPELLINGS = {
    "kfold": "k-fold",
    "loo": "leave-one-out",
    "loocv": "leave-one-out",
    "hold-out": "holdout",
    "saving": "money",
    "srm": "structural-risk",
}


def _as_list(value: Any) -> Any:
    """Return a list as it is, and a single value as a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def _check_weight(value: Any) -> float | str:
    """Return a fraud weight, which must be a positive number or "balanced"."""
    if value == "balanced" or (type(value) in (int, float) and 0 < value <= 1e6):
        return value
    raise ValueError('should be a number above 0 and up to 1,000,000, or "balanced"')


def _check_scalar(value: Any) -> Any:
    """Return a setting's value, which must be a number or a word."""
    if not isinstance(value, int | float | str):
        raise ValueError("should be a number or a word")
    return value


def _as_steps(value: Any) -> Any:
    """Return preprocessing steps as tables, given "none", a name, a table, or a list of those."""
    steps = [step for step in _as_list(value) if step != "none"]
    return [{"step": step} if isinstance(step, str) else step for step in steps]


# An axis of a grid is a list of alternatives. A single value stands for a list of one.
Axis = BeforeValidator(_as_list), Field(min_length=1)
Words = Annotated[tuple[str, ...], *Axis]
Weights = Annotated[
    tuple[Annotated[float | Literal["balanced"], BeforeValidator(_check_weight)], ...], *Axis
]
Value = Annotated[bool | int | float | str, BeforeValidator(_check_scalar)]
Values = Annotated[tuple[Value, ...], *Axis]
Steps = Annotated[
    tuple[Annotated[tuple[dict[str, Value], ...], BeforeValidator(_as_steps)], ...], *Axis
]


def _known_word(word: str, known: Iterable[str], what: str) -> str:
    """Return the `known` spelling of a word in a plan, or refuse it as an unknown `what`."""
    spelled = word.strip().lower().replace("_", "-").replace(" ", "-")
    spelled = _SPELLINGS.get(spelled, spelled)
    if spelled not in known:
        raise InputError(f'There is no {what} "{word}".', nearest_hint(word, known))
    return spelled


class CandidateGrid(Config):
    """A [[candidates]] table: every combination of its lists is a candidate.

    - `model` names the models. Or else `leader_of` names an earlier stage, whose leader the other
      keys then change.
    - `settings` lists values for each of the model's own settings, such as C.
    - `balance` resamples the classes ("20/80", "smote"), and `weight` is the weight of a fraud.
    - `steps` are preprocessing steps, such as PCA.
    - `search` names methods of choosing columns. The `search_` keys give the figure that they
      optimise, their most fits in a fold, and the number of splits that score a subset.
    - `running_cost` is the cost of running a candidate on the plan's `period_claims` claims.
    """

    model: Words | None = None
    leader_of: TextSetting | None = None
    settings: dict[str, Values] = Field(default_factory=dict)
    balance: Words | None = None
    weight: Weights | None = None
    steps: Steps | None = None
    search: Words | None = None
    search_criterion: str | None = None
    search_budget: StrictInt | None = Field(None, ge=1)
    search_splits: StrictInt | None = Field(None, ge=1, le=20)
    running_cost: float | None = Field(None, ge=0, le=1e15)


class Evaluation(Config):
    """How candidates are judged. A stage takes from the plan what it does not state."""

    protocol: str | None = None
    folds: StrictInt | None = Field(None, ge=1, le=100)
    repeats: StrictInt | None = Field(None, ge=2, le=1000)
    criterion: str | None = None
    candidates: Annotated[tuple[CandidateGrid, ...], BeforeValidator(_as_list)] = ()


class StageTable(Evaluation):
    """A [[stages]] table: a named group of candidates that are ranked together."""

    name: TextSetting = Field(min_length=1)


class StudyPlan(ClaimSettings, Evaluation):
    """A whole plan: how to read the claims, what errors cost, and the candidates or stages.

    `review_cost` is the cost of investigating a claim. A caught fraud saves the share `recovery` of
    its amount, or of `fraud_cost`. `fraud_rate` is the true rate, if the file oversamples frauds.
    `period_claims` is the number of claims that a running cost pays for. `use_sensitive` makes
    sensitive columns, which training leaves out, ordinary inputs.
    """

    title: TextSetting | None = None
    claims: TextListSetting = Field((), exclude=True, repr=False)
    stages: tuple[StageTable, ...] = ()
    review_cost: float | None = Field(None, gt=0, le=1e15)
    fraud_cost: float | None = Field(None, gt=0, le=1e15)
    recovery: str | float | None = None
    fraud_rate: str | float | None = None
    period_claims: int | None = Field(None, ge=1, le=10**10)
    seed: int = Field(0, ge=0, lt=2**31)
    use_sensitive: bool = False

    @property
    def uses_sensitive_columns(self) -> bool:
        return self.use_sensitive

    @model_validator(mode="after")
    def _check(self) -> Self:
        """Require a target, candidates or uniquely named stages, and valid money settings."""
        if self.target is None:
            raise ValueError('the key "target" must name the column that says what was fraud')
        if bool(self.candidates) == bool(self.stages):
            raise ValueError("a plan needs either [[candidates]] or [[stages]] tables, not both")
        names = [stage.name for stage in self.stages]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'two stages are named "{repeated[0]}"')
        self.money_settings()
        return self

    def money_settings(self) -> TrainSettings:
        """Return the costs as `train` takes them, without a review cost if frauds have no value."""
        given = self.model_dump(include={"amount", "fraud_cost", "recovery", "fraud_rate"})
        valued = self.amount is not None or self.fraud_cost is not None
        return TrainSettings(**given, review_cost=self.review_cost if valued else None)


def as_plan_key(setting: Setting) -> str:
    """Name a setting in a message by its key in the plan, unless the command has a flag for it."""
    if setting.name in _FLAGS or setting.name not in StudyPlan.model_fields:
        return as_flag(setting)
    if setting.value is None:
        return f'the key "{setting.name}"'
    return f'the key {setting.name} = "{setting.value}"'


def plan_error(error: InputError) -> InputError:
    """Return the error with its settings named as in a plan, in text that is not reworded again."""
    message = render(error.message_template, as_plan_key)
    hint = render(error.hint_template, as_plan_key)
    return InputError(message, hint, error.column, error.row)


def read_plan(path: Path, flags: Mapping[str, Any]) -> StudyPlan:
    """Read the plan in a file. The flags that were given overrule it."""
    return load_settings(StudyPlan, path, flags)


def protocol_of(stage: Evaluation, plan: StudyPlan) -> Protocol:
    """Return a stage's protocol. What the stage leaves out comes from the plan or the defaults."""
    name = _known_word(stage.protocol or plan.protocol or "k-fold", PROTOCOLS, "protocol")
    numbers = dict(PROTOCOLS[name])
    for key in ("folds", "repeats"):
        if getattr(stage, key) is not None and key not in numbers:
            protocols = ", ".join(other for other, keys in PROTOCOLS.items() if key in keys)
            raise InputError(
                f'The {name} protocol takes no "{key}".', f"remove it, or choose from {protocols}."
            )
        if key in numbers:
            numbers[key] = getattr(stage, key) or getattr(plan, key) or numbers[key]
    if numbers.get("folds") == 1 and name != "forward":
        raise InputError(f"The {name} protocol needs 2 folds or more.", "try folds = 10.")
    return Protocol(name, plan.seed, **numbers)


def criterion_of(stage: Evaluation, plan: StudyPlan) -> str:
    """Return the criterion that picks a stage's leader: its own, the plan's, or the AUC."""
    criterion = _known_word(stage.criterion or plan.criterion or "auc", CRITERIA, "criterion")
    if criterion == "money":
        require_money(plan)
    return criterion


def require_money(plan: StudyPlan) -> None:
    """Refuse a plan that lacks the cost of a review or the value of a fraud."""
    if plan.review_cost is None or not plan.money_settings().has_money:
        raise InputError(
            "The criterion money needs the cost of a review and the value of a fraud.",
            "add review_cost, and either fraud_cost or amount.",
        )
