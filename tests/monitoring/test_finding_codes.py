"""Findings about what a monitored worklist's outcomes can show."""

import numpy as np
import pytest


@pytest.fixture(scope="module")
def audited(worklist):
    """The worklist with outcomes only for its referrals and its audit."""
    return worklist.assign(fraud=worklist["fraud"].where(worklist["refer"] | worklist["audit"]))


def evidence(result, code):
    return [finding["evidence"] for finding in result["findings"] if finding["code"] == code]


def test_a_worklist_checked_as_planned_raises_none_of_these(watch, audited):
    codes = {"below-forecast", "referrals-only", "checks-not-done", "outside-the-audit"}
    assert not codes & watch(audited)["codes"]


def test_shuffled_outcomes_are_below_the_forecast(watch, worklist):
    result = watch(worklist.assign(fraud=np.random.default_rng(0).permutation(worklist["fraud"])))
    assert [short["figure"] for short in evidence(result, "below-forecast")] == ["precision", "auc"]
    assert result["verdict"]["retrain"] is True


def test_a_file_of_referrals_alone_cannot_show_drift(watch, worklist):
    result = watch(worklist[worklist["refer"]])
    assert "referrals-only" in result["codes"]
    assert result["drift"] is None


def test_planned_checks_without_an_outcome_are_counted(watch, audited):
    undone = audited["audit"] & (np.arange(len(audited)) % 2 == 0)
    result = watch(audited.assign(fraud=audited["fraud"].mask(undone)))
    assert evidence(result, "checks-not-done") == [{"claims": undone.sum()}]


def test_tip_offs_outside_the_audit_do_not_move_the_fraud_rate(watch, worklist, audited):
    # With every fraud confirmed, their count would pass the estimate in half of all audits.
    tip_offs = audited["fraud"].isna() & (worklist["fraud"] == "Yes")
    tip_offs &= tip_offs.cumsum() % 3 == 0
    result = watch(audited.assign(fraud=audited["fraud"].mask(tip_offs, "Yes")))
    assert evidence(result, "outside-the-audit") == [{"claims": tip_offs.sum()}]
    # The confirmed frauds are a floor for the range, and move nothing else.
    floor = result["delivered"]["frauds_found"] / len(audited)
    usual = watch(audited)["delivered"]["fraud_rate"]
    assert result["delivered"]["fraud_rate"] == pytest.approx(
        usual | {"low": max(floor, usual["low"])}
    )
