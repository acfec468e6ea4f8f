import json
import re
from importlib.resources import files

import numpy as np
import pytest

from claimsift.io.table import NamedFile, ReadOptions
from claimsift.scoring.worklist import WorklistOptions, score_claims
from claimsift.server import file_job, page_data
from claimsift.server.file_job import FileJob, run_job
from claimsift.server.page_wording import FORM_LABELS
from claimsift.server.settings import Limits


@pytest.fixture
def job(trained):
    return FileJob(
        model_file=trained.model,
        upload=NamedFile(trained.claims, "March.csv"),
        limits=Limits(),
        options=ReadOptions(),
        capacity=None,
        as_workbook=False,
    )


def refusal(job, **changes):
    status, body = run_job(job.model_copy(update=changes))
    return status, json.loads(body)["error"]


def texts(coded):
    return np.array(coded["texts"], object)[coded["codes"]]


@pytest.mark.filterwarnings("ignore::claimsift.findings.Notice")
def test_the_page_gets_the_worklists_own_figures(job, model, trained):
    page, worklist = json.loads(run_job(job)[1]), model.score(trained.claims, reasons="all")
    assert page["probability"] == worklist["fraud_probability"].tolist()
    assert page["saving"] == worklist["expected_saving"].tolist()
    assert worklist["fraud_rank"][page["order"]].tolist() == list(range(1, len(worklist) + 1))
    assert worklist["refer"][page["order"][: page["referred"]]].sum() == worklist["refer"].sum()
    reasons = worklist[["reason_1", "reason_2", "reason_3"]].fillna("").to_numpy()
    assert (texts(page["reasons"]).reshape(-1, 3) == reasons).all()
    assert {c["name"]: list(texts(c)) for c in page["columns"]} == trained.frame.to_dict("list")
    assert page["identifier"] == "claim_id"
    assert page["forecast"]["referred"]["value"] == pytest.approx(
        model.referred_share * len(worklist)
    )


def test_the_bars_add_up_to_the_score_and_include_the_reasons(model, trained, monkeypatch):
    monkeypatch.setattr(page_data, "_BARS", 4)
    page = page_data.page_data(
        score_claims(model, trained.claims, ReadOptions(), WorklistOptions("all"))
    )
    explained = page["bar_parts"].reshape(-1, 4).sum(axis=1) + page["bar_rest"]
    assert np.ptp(page["score"]) > 1
    assert np.ptp(page["score"] - explained) < 0.01
    drawn, reasons = page["bar_inputs"].reshape(-1, 4), texts(page["reasons"]).reshape(-1, 3)
    for inputs, sentences in zip(drawn, reasons, strict=True):
        labels = tuple(f"{model.inputs[position].label} is " for position in inputs)
        assert all(text.startswith((*labels, "No single")) for text in sentences if text)


@pytest.mark.parametrize("limits", [Limits(file_claims=100), Limits(file_cells=1000)])
def test_a_file_past_the_pages_limit_is_refused_by_its_own_name(job, limits):
    status, error = refusal(job, limits=limits)
    assert status == file_job.TOO_LARGE
    assert error["message"].startswith("March.csv has more than 1")


def test_a_hint_names_the_forms_option_and_offers_its_value(job, trained, tmp_path):
    trained.frame[:30].assign(garage="Müller").to_csv(
        tmp_path / "x", index=False, encoding="cp1252"
    )
    status, error = refusal(job, upload=NamedFile(tmp_path / "x", "March.csv"))
    assert status == file_job.BAD_INPUT
    assert "“Encoding: cp1252”" in error["hint"]
    assert error["settings"] == [{"name": "encoding", "label": "Encoding", "value": "cp1252"}]


def test_a_value_that_failed_is_not_offered(job):
    _, error = refusal(job, options=ReadOptions(date_format="%m/%d/%Y"))
    assert "“Date format: %m/%d/%Y”" in error["message"]
    assert {setting["name"] for setting in error["settings"]} == {"date_format"}
    assert "%m/%d/%Y" not in [setting["value"] for setting in error["settings"]]


def test_a_workbooks_limit_names_the_upload(job, trained, tmp_path):
    trained.frame[:3].assign(note="x" * 32_768).to_csv(tmp_path / "x", index=False)
    _, error = refusal(job, upload=NamedFile(tmp_path / "x", "March.csv"), as_workbook=True)
    assert error["message"].startswith("March.csv: a workbook")


def test_the_labels_are_those_of_the_form():
    page = (files("claimsift.server") / "page" / "index.html").read_text("utf-8")
    form = re.findall(r'<span>([^<]+)</span><input name="(\w+)"', page)
    assert {name: label for label, name in form} == FORM_LABELS
