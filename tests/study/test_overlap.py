import json

import numpy as np
import pandas as pd
import pytest

from claimsift.study.overlap import run_experiment
from claimsift.study.overlap_plan import plan_experiment
from claimsift.study.overlap_squares import SHAPES, best_rule, draw_points, least_error


@pytest.fixture(scope="module")
def uniform(tmp_path_factory):
    experiment = plan_experiment("uniform", 500, 0.06, 4, [-0.1, 0, 0.4, 0.8, 1], None, 0)
    summary = run_experiment(experiment, tmp_path_factory.mktemp("overlap"), jobs=1)
    return pd.json_normalize(summary["results"]).set_index(["scenario", "overlap", "model"])


def test_the_best_classifier_is_near_the_best_possible(uniform):
    errors = uniform.loc["balanced", "total_error.mean"].unstack()
    floor = np.maximum(errors.index, 0) / 2
    assert errors.sub(floor, axis=0).abs().max().min() < 0.02
    drawn = uniform.loc["balanced", "best_possible.total_error"].unstack()["tree"]
    assert drawn.to_numpy() == pytest.approx(floor)


def test_minority_recall_collapses_and_weighting_cures_it(uniform):
    there = uniform.xs(0.8, level="overlap")
    recall = 1 - there["minority_error.mean"].unstack(0)
    assert (recall["minority"] < 0.25).all()
    assert (there.loc["minority", "total_error.mean"] < 0.08).all()
    assert recall["weighted"].median() > 0.5
    assert (recall["weighted"] > recall["minority"] + 0.1).all()


def test_repeats_differ(uniform):
    there = uniform.xs(0.4, level="overlap")
    assert (there["balanced_error.min"] <= there["balanced_error.mean"]).all()
    assert (
        there.loc["balanced", "total_error.min"] < there.loc["balanced", "total_error.max"]
    ).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("overlap", [-0.1, 0.1, 0.5, 0.9, 1])
def test_no_cut_beats_the_best_possible_error_and_one_meets_it(shape, overlap):
    sample = draw_points(shape, overlap, 100_000, 100_000, np.random.default_rng(0))
    rare, common = (sample.features.values[side] for side in (sample.fraud, ~sample.fraud))
    for square in common, rare - [1 - overlap, 0]:
        assert square.min() >= 0
        assert square.max() <= 1
    cuts = np.linspace(-0.1, 2.2, 461)
    missed = np.sort(rare[:, 0]).searchsorted(cuts) / 100_000
    alarms = 1 - np.sort(common[:, 0]).searchsorted(cuts) / 100_000
    for stake in 0.5, 0.06:
        errors = stake * missed + (1 - stake) * alarms
        assert least_error(shape, overlap, stake) == pytest.approx(errors.min(), abs=stake / 150)
    assert best_rule(shape, overlap, 0.06)[0] == pytest.approx(missed[errors.argmin()], abs=0.03)


def test_the_command_writes_its_files_and_goes_on(cli, tmp_path):
    small = "simulate", "--overlap", 0.5, "--model", "lda", "--jobs", 1, "--out"
    first = cli(*small, tmp_path, "--repeats", 1)
    assert first.status == 0
    assert "lda" in first.out
    more = cli(*small, tmp_path, "--repeats", 2, "--json").json
    assert (more["reused"], more["sets"]) == (3, 6)
    assert more == json.loads((tmp_path / "summary.json").read_text())
    table = pd.read_csv(tmp_path / "results.csv")
    assert list(table["scenario"]) == ["balanced", "minority", "weighted"]
    assert table["total_error_max"][0] == pytest.approx(more["results"][0]["total_error"]["max"])
    # Normal points overlap far less than uniform ones, whose best error here is 0.25.
    assert table["best_possible_total_error"][0] == pytest.approx(0.0656, abs=1e-4)
    page = (tmp_path / "report.html").read_text()
    assert "Best possible" in page
    assert "max(c, 0)/2" not in page

    experiment = plan_experiment("normal", 500, 0.06, 2, [0.5], ["lda"], 0)
    assert run_experiment(experiment, tmp_path / "fresh", 1)["results"] == more["results"]
    reseeded = run_experiment(
        plan_experiment("normal", 500, 0.06, 2, [0.5], ["lda"], 1), tmp_path, 1
    )
    assert [finding.code for finding in reseeded["findings"]] == ["started-afresh"]
    assert reseeded["results"] != more["results"]


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--points", "unifrom", 'did you mean "uniform"'),
        ("--model", "tre", 'did you mean "tree"'),
        ("--overlap", "nan", "from -1 to 1"),
        ("--overlap", "50", "from -1 to 1"),
        ("--minority", "0", "above 0"),
        ("--minority", "6", "a share"),
        ("--size", "20", "--size to 84"),
        ("--size", "10000000", "at most"),
        ("--repeats", "10000000", "at most"),
        ("--repeats", "0", "--repeats"),
    ],
)
def test_bad_flags_are_refused_before_any_work(cli, tmp_path, flag, value, words):
    refused = cli("simulate", flag, value, "--out", tmp_path / "out")
    assert refused.status == 2
    assert words in refused.err
    assert not (tmp_path / "out").exists()
