"""One peer on one task. This runs in the peers' environment, which has no claimsift."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

FLAML_SECONDS = 10
Result = tuple[float | None, Any]


@dataclass
class Job:
    """With an expert's help, claims are in time order and those from `split` on validate."""

    earlier: pd.DataFrame
    fraud: pd.Series
    later: pd.DataFrame
    split: int | None
    seed: int


def load(folder: Path, expert: bool, seed: int) -> Job:
    task = json.loads((folder / "task.json").read_text())
    earlier, later = (pd.read_csv(folder / f"{name}.csv") for name in ("earlier", "later"))
    claims = pd.concat([earlier, later], ignore_index=True)
    fraud = claims.pop(task["target"]).astype(str).eq(task["positive"]).astype(int)
    rows, split = earlier.sample(frac=1, random_state=seed).index, None
    if expert:
        time = pd.to_datetime(claims.pop(task["time"]).astype(str))
        claims = claims.drop(columns=list(task["identifiers"]))
        for name in claims.select_dtypes(exclude="number"):
            if claims[name].astype(str).str.fullmatch(r"\d{4}-\d\d-\d\d").all():
                claims[name] = (time - pd.to_datetime(claims[name])).dt.days
        rows = time[rows].sort_values(kind="stable").index
        split = int((time[rows] < time[rows[len(rows) * 3 // 4]]).sum())
    # LightGBM and FLAML refuse some signs in a name.
    claims = claims.rename(columns=lambda name: re.sub(r"\W", "_", name))
    return Job(claims.loc[rows], fraud[rows], claims[len(earlier) :], split, seed)


def autogluon(job: Job) -> Result:
    from autogluon.tabular import TabularPredictor

    claims = job.earlier.assign(label=job.fraud)
    with TemporaryDirectory() as folder:
        predictor = TabularPredictor(
            "label",
            eval_metric="roc_auc",
            path=folder,
            verbosity=0,
            learner_kwargs={"random_state": job.seed},
        )
        predictor.fit(claims[: job.split], None if job.split is None else claims[job.split :])
        reported = predictor.leaderboard()["score_val"].max()
        if job.split is not None:
            predictor.refit_full("best")
        return reported, predictor.predict_proba(job.later)[1]


def flaml(job: Job) -> Result:
    from flaml import AutoML

    automl, forward = AutoML(), {}
    if job.split is not None:
        ratio = 1 - job.split / len(job.fraud)
        forward = {"split_type": "time", "eval_method": "holdout", "split_ratio": ratio}
    automl.fit(
        job.earlier,
        job.fraud,
        task="classification",
        metric="roc_auc",
        time_budget=FLAML_SECONDS,
        seed=job.seed,
        verbose=0,
        **forward,
    )
    return 1 - automl.best_loss, automl.predict_proba(job.later)[:, 1]


def lightgbm(job: Job) -> Result:
    import lightgbm

    claims = pd.concat([job.earlier, job.later])
    claims = claims.astype(dict.fromkeys(claims.select_dtypes(exclude="number"), "category"))
    earlier, later = claims[: len(job.fraud)], claims[len(job.fraud) :]
    settings: dict[str, Any] = {"objective": "binary", "seed": job.seed, "verbosity": -1}
    reported, rounds = None, 100
    if job.split is not None:
        fit, judge = (
            lightgbm.Dataset(earlier[part], job.fraud.to_numpy()[part])
            for part in (slice(job.split), slice(job.split, None))
        )
        stop = lightgbm.early_stopping(50, verbose=False)
        trial = lightgbm.train(settings | {"metric": "auc"}, fit, 1_000, [judge], callbacks=[stop])
        reported, rounds = trial.best_score["valid_0"]["auc"], trial.best_iteration
    booster = lightgbm.train(settings, lightgbm.Dataset(earlier, job.fraud), rounds)
    return reported, booster.predict(later)


def _scikit_learn(job: Job, learner: Any) -> Result:
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, QuantileTransformer

    numbers = make_pipeline(SimpleImputer(add_indicator=True), QuantileTransformer(n_quantiles=200))
    categories = OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=10)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    pipeline = make_pipeline(encoder, learner).fit(job.earlier, job.fraud)
    return None, pipeline.predict_proba(job.later)[:, 1]


def logistic(job: Job) -> Result:
    from sklearn.linear_model import LogisticRegressionCV

    learner = LogisticRegressionCV(Cs=[0.01, 0.1, 1, 10], cv=3, scoring="roc_auc", max_iter=500)
    return _scikit_learn(job, learner)


def forest(job: Job) -> Result:
    from sklearn.ensemble import RandomForestClassifier

    learner = RandomForestClassifier(300, min_samples_leaf=5, n_jobs=-1, random_state=job.seed)
    return _scikit_learn(job, learner)


if __name__ == "__main__":
    folder, tool, mode, seed = sys.argv[1:]
    peers = (autogluon, flaml, lightgbm, logistic, forest)
    peer = {function.__name__: function for function in peers}[tool.lower()]
    forecast, probability = peer(load(Path(folder), mode == "expert", int(seed)))
    result = {"forecast": forecast, "probability": list(map(float, probability))}
    (Path(folder) / "result.json").write_text(json.dumps(result))
