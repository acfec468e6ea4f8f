"""Amounts and classes on later claims, through the commands, beside scikit-learn and LightGBM.

python -m benchmarks.prediction [perils] [workers] [others] [synthetic] [shuffled] [--books N]
"""

import argparse
import contextlib
import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import d2_tweedie_score, log_loss
from sklearn.pipeline import make_pipeline, make_union

from benchmarks.tables import print_table, public_file
from claimsift.cli.app import main
from claimsift.demo.costs import make_costs

AMOUNTS = ("D² forecast", "D²", "predicted / actual total", "within the range")
CLASSES = ("accuracy forecast", "accuracy", "log loss")


def command(*arguments):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()) as errors:
        try:
            main([*map(str, arguments), "--json"])
        except SystemExit as ended:
            if ended.code:
                raise RuntimeError(errors.getvalue()) from None
    return json.loads(printed.getvalue())


def train_and_score(earlier, later, target, task, *flags):
    """The summary of `train`, and what `score` wrote for the later claims without their target."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        earlier.to_csv(folder / "earlier.csv", index=False)
        later.drop(columns=target).to_csv(folder / "later.csv", index=False)
        roles = "--target", target, "--task", task, "--period-claims", len(later)
        summary = command("train", folder / "earlier.csv", *roles, *flags, "--out", folder)
        files = folder / "model.claimsift", folder / "later.csv", "--out", folder / "out.parquet"
        command("score", *files, "--reasons", "none")
        return summary, pd.read_parquet(folder / "out.parquet")


def forecast(figure, pattern):
    return f"{figure['low']:{pattern}} to {figure['high']:{pattern}}"


def amount_figures(actual, scored, power):
    actual, predicted = np.asarray(actual), scored["predicted"]
    found = {
        "d2": d2_tweedie_score(actual, predicted, power=power),
        "actual_over_predicted": actual.sum() / predicted.sum(),
    }
    if "predicted_low" in scored:
        inside = (scored["predicted_low"] <= actual) & (actual <= scored["predicted_high"])
        found["coverage"] = inside.mean()
    return found


def amount_cells(found):
    coverage = f"{found['coverage']:.1%}" if "coverage" in found else ""
    return f"{found['d2']:.3f}", f"{1 / found['actual_over_predicted']:.2f}", coverage


def class_figures(actual, probabilities):
    probabilities = probabilities.sort_index(axis=1)
    return {
        "accuracy": np.mean(probabilities.idxmax(axis=1).to_numpy() == actual.to_numpy()),
        "log_loss": log_loss(actual, probabilities, labels=list(probabilities)),
    }


def class_cells(found):
    return f"{found['accuracy']:.1%}", f"{found['log_loss']:.3f}"


def probabilities_of(scored):
    return scored.filter(regex="^probability_").rename(columns=lambda n: n.partition("_")[2])


def peer_inputs(earlier, later, summary):
    """The numbers and categories that claimsift used, so that a peer sees no leak either."""
    columns = summary["columns"].items()
    names = [n for n, c in columns if c["used"] and c["kind"] in ("number", "category")]
    both = pd.concat([earlier[names], later[names]])
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    return both[: len(earlier)], both[len(earlier) :]


def amount_rows(name, earlier, later, target, *flags):
    summary, scored = train_and_score(earlier, later, target, "number", *flags)
    power, (known, new) = summary["power"], peer_inputs(earlier, later, summary)
    objective = "gamma" if power == 2 else "tweedie"
    peer = LGBMRegressor(objective=objective, num_leaves=8, learning_rate=0.05, n_estimators=200)
    predicted = peer.set_params(verbose=-1, n_jobs=1).fit(known, earlier[target]).predict(new)
    own = amount_cells(amount_figures(later[target], scored, power))
    yield f"{name}: claimsift", forecast(summary["expected"]["d2"], "z.2f"), *own
    yield (
        f"{name}: LightGBM",
        "",
        *amount_cells(amount_figures(later[target], {"predicted": predicted}, power)),
    )


def perils(asked):
    claims = pd.read_csv(public_file("perils.csv"))
    earlier, later = (part.drop(columns="split") for _, part in claims.groupby("split"))
    rows = []
    for name, flags in {"claimsift": (), "claimsift, text alone": ("--drop", "Loss")}.items():
        summary, scored = train_and_score(
            earlier, later, "Peril", "class", "--text", "Description", *flags
        )
        found = class_figures(later["Peril"], probabilities_of(scored))
        rows.append((name, forecast(summary["expected"]["accuracy"], ".1%"), *class_cells(found)))
    terms = make_union(
        TfidfVectorizer(ngram_range=(1, 2)), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5))
    )
    peer = make_pipeline(terms, LogisticRegression(C=10, max_iter=500))
    peer.fit(earlier["Description"], earlier["Peril"])
    found = pd.DataFrame(peer.predict_proba(later["Description"]), columns=peer.classes_)
    rows.append(("scikit-learn, TF-IDF", "", *class_cells(class_figures(later["Peril"], found))))
    print_table(("perils", *CLASSES), rows)


def workers(asked):
    claims = pd.read_csv(public_file("workers_comp.csv.gz"))
    later = claims["DateReported"] >= "2003"
    task = claims[~later], claims[later], "UltimateIncurredClaimCost"
    text = "--text", "ClaimDescription"
    rows = [*amount_rows("columns", *task), next(amount_rows("with text", *task, *text))]
    rows += amount_rows("text, no estimate", *task, *text, "--drop", "InitialIncurredCalimsCost")
    print_table(("workers' compensation", *AMOUNTS), rows)


def others(asked):
    claims = pd.read_csv(public_file("injuries.csv.gz"))
    # The claims of these years had time to settle, and none settled before the records begin.
    earlier = claims.query("'1993-07' <= ReportDate < '1995-07'").drop(columns="FinDate")
    later = claims.query("'1995-07' <= ReportDate < '1996'").drop(columns="FinDate")
    rows = list(amount_rows("injuries", earlier, later, "AggClaim"))
    claims = pd.read_csv(public_file("dataCar.csv")).sample(frac=1, random_state=0)
    rows += amount_rows("dataCar", claims[:50_000], claims[50_000:], "claimcst0")
    claims = pd.read_csv(public_file("insurance_claims.csv"))
    earlier, later = (part for _, part in claims.groupby(claims["incident_date"] >= "2015-02-10"))
    rows += amount_rows("insurance_claims", earlier, later, "total_claim_amount")
    print_table(("table", *AMOUNTS), rows)

    target = "incident_severity"
    summary, scored = train_and_score(earlier, later, target, "class")
    known, new = peer_inputs(earlier, later, summary)
    peer = LGBMClassifier(num_leaves=8, learning_rate=0.05, verbose=-1, n_jobs=1).fit(
        known, earlier[target]
    )
    found = probabilities_of(scored), pd.DataFrame(peer.predict_proba(new), columns=peer.classes_)
    own, theirs = (class_cells(class_figures(later[target], each)) for each in found)
    expected = forecast(summary["expected"]["accuracy"], ".1%")
    print_table((target, *CLASSES), [("claimsift", expected, *own), ("LightGBM", "", *theirs)])


def _books(count, shuffle):
    """Each synthetic book's summaries and delivered figures, for its amounts and its classes."""
    for seed in range(100, 100 + count):
        claims = make_costs(8_000, seed)
        if shuffle:
            targets = ["cost", "peril"]
            claims[targets] = (
                claims[targets].sample(frac=1, random_state=seed).set_axis(claims.index)
            )
        earlier, later = (part for _, part in claims.groupby(claims["claim_date"] >= "2025"))
        flags = "--text", "description", "--drop"
        summary, scored = train_and_score(earlier, later, "cost", "number", *flags, "peril")
        yield summary, amount_figures(later["cost"], scored, 2)
        summary, scored = train_and_score(earlier, later, "peril", "class", *flags, "cost")
        yield summary, class_figures(later["peril"], probabilities_of(scored))


def synthetic(asked, shuffle=False):
    runs = list(_books(asked.books, shuffle))
    rows = []
    for name in dict.fromkeys(name for _, found in runs for name in found):
        own = [(summary, found[name]) for summary, found in runs if name in found]
        got, due = [value for _, value in own], [summary["expected"][name] for summary, _ in own]
        held = sum(d["low"] <= value <= d["high"] for d, value in zip(due, got, strict=True))
        means = (
            np.mean([summary[key][name]["value"] for summary, _ in own])
            for key in ("baseline", "expected")
        )
        delivered = f"{np.mean(got):z.3f} ({min(got):z.3f} to {max(got):z.3f})"
        rows.append((name, *(f"{mean:z.3f}" for mean in means), delivered, f"{held} of {len(own)}"))
    print_table(("figure", "baseline's forecast", "forecast", "delivered", "in its range"), rows)
    naive = sum(summary["model"] == "baseline" for summary, _ in runs)
    print(f"\nThe baseline was chosen in {naive} of {len(runs)} runs.")


def shuffled(asked):
    synthetic(asked, shuffle=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (perils, workers, others, synthetic, shuffled)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(parts))
    parser.add_argument("--books", type=int, default=20)
    asked = parser.parse_args()
    for name in asked.parts:
        parts[name](asked)
