import pytest

import claimsift
from claimsift.demo.costs import make_costs

SETTINGS = {
    "number": {"target": "cost", "drop": "peril"},
    "class": {"target": "peril", "drop": "cost"},
}


@pytest.fixture(scope="session")
def costs():
    """Three years of synthetic claims, and the year after them."""
    claims = make_costs(5_000, seed=3, inflation=0.12)
    later = claims["claim_date"] >= "2025"
    return claims[~later].reset_index(drop=True), claims[later].reset_index(drop=True)


@pytest.fixture(scope="session")
def few(costs):
    return costs[0].iloc[::8].drop(columns=["description", "garage"]).reset_index(drop=True)


@pytest.fixture(scope="session")
def predicting(costs, tmp_path_factory):
    """A folder with claims.csv, new.csv, and a default model of each task in its own folder."""
    folder = tmp_path_factory.mktemp("predicting")
    for name, part in zip(("claims.csv", "new.csv"), costs, strict=True):
        part.to_csv(folder / name, index=False)
    for task, roles in SETTINGS.items():
        claimsift.train(
            folder / "claims.csv", task=task, text="description", out=folder / task, jobs=1, **roles
        )
    return folder


@pytest.fixture(scope="session")
def models(predicting):
    return {task: claimsift.load(predicting / task / "model.claimsift") for task in SETTINGS}


@pytest.fixture(scope="session")
def fit():
    """Train quickly: fit(claims, "number", model="gamma")."""

    def train(claims, task, **settings):
        quick = {"model": "ridge" if task == "number" else "lda", "jobs": 1}
        return claimsift.train(claims, task=task, **SETTINGS[task] | quick | settings)

    return train


@pytest.fixture(scope="session")
def codes():
    """The columns of a summary's findings, by their code."""

    def by_code(summary):
        found = {}
        for finding in summary["findings"]:
            found.setdefault(finding["code"], []).append(finding["column"])
        return found

    return by_code
