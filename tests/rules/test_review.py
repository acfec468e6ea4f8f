"""The figures of a review, on claims made so that the truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from claimsift.evaluation.money import Money
from claimsift.monitoring.rule_review.bars import ReviewCapacity
from claimsift.monitoring.rule_review.comparison import compare_ways
from claimsift.monitoring.rule_review.judged import JudgedClaims
from claimsift.monitoring.rule_review.records import rule_records
from claimsift.monitoring.rule_review.search import RuleSearch, Term
from claimsift.scoring.inputs.features import Features, Input
from claimsift.scoring.rules.declarations import Rule
from claimsift.scoring.rules.fired import FiredRules

TENTH = ReviewCapacity(0.1, binds=True)


def judged(priority, fraud, **fields):
    ones = np.ones(len(fraud))
    claims = JudgedClaims(priority, fraud, ones, ones, ones, ones < 0, None, None)
    return replace(claims, **fields)


def fired(*rules):
    """Each rule is an action, and the claims that it fires for."""
    when = [{"column": "x", "min": 0}]
    named = [Rule(name=str(at), action=rule[0], when=when) for at, rule in enumerate(rules)]
    return FiredRules.of(named, [np.asarray(marks, bool) for _, marks in rules])


def book(seed, claims=6_000):
    """A model that knows each claim's risk, but for a ring that is half fraud."""
    random = np.random.default_rng(seed)
    risk, ring = random.beta(0.6, 7, claims), random.random(claims) < 0.02
    return random, risk, ring, random.random(claims) < np.where(ring, 0.5, risk)


def test_a_case_worked_by_hand():
    claims = judged(np.arange(10.0)[::-1], np.array([1, 0, 1, 0, 0, 0, 1, 0, 0, 1], bool))
    place = np.arange(10)
    rules = fired(
        ("refer", np.isin(place, [0, 6])), ("refer", place == 9), ("clear", np.isin(place, [2, 9]))
    )
    ways = compare_ways(claims, rules, 0.4).ways
    # The rules fill their fourth place from six claims with no fraud, and both with claim 1.
    caught = {way: catch.frauds_caught.value for way, catch in ways.items()}
    assert caught == pytest.approx({"rules": 3, "model": 2, "both": 3})
    assert [catch.referred for catch in ways.values()] == pytest.approx([4, 4, 4])
    figures = [
        (r.fired, r.right.value, r.frauds.value, r.frauds_alone.value, r.frauds_only.value)
        for r in rule_records(claims, rules, ReviewCapacity(0.4, binds=True))
    ]
    assert figures == [(2, 1, 2, 2, 1), (1, 1, 1, 1, 1), (2, 0, 2, 1, 1)]


def test_verdicts_follow_the_truth():
    random, risk, ring, fraud = book(0, 20_000)
    anyone, top = random.random(len(risk)) < 0.05, risk > np.quantile(risk, 0.96)
    cases = {
        ("refer", "pays"): ring,
        ("refer", "does-not-pay"): anyone,
        ("refer", "never-fired"): risk < 0,
        ("refer", "undecided"): np.arange(len(risk)) < 5,
        ("flag", "pays"): risk > 0.15,
        ("flag", "does-not-pay"): risk < 0.05,
        ("clear", "does-not-pay"): top,
        ("clear", "pays"): ~fraud & (random.random(len(risk)) < 0.2),
        ("clear", "changes-nothing"): risk < 0.01,
    }
    rules = fired(*((action, marks) for (action, _), marks in cases.items()))
    records = rule_records(judged(risk, fraud), rules, TENTH)
    assert [(record.action, record.verdict) for record in records] == list(cases)


def test_with_money_a_rule_for_large_claims_pays_at_a_low_hit_rate():
    random, risk, _, fraud = book(1, 20_000)
    large = random.random(len(risk)) < 0.03
    money = {"money": Money(300, 1_000), "amount": np.where(large, 40_000.0, 500.0)}
    rules = fired(("refer", large), ("refer", ~large & (risk > 0.25)))
    records = list(
        rule_records(judged(risk, fraud, **money), rules, ReviewCapacity(0.1, binds=False))
    )
    assert records[0].right.value < records[1].right.value
    assert [record.verdict for record in records] == ["pays", "does-not-pay"]


def test_with_room_for_all_a_rule_need_only_earn_its_review():
    random, risk, _, fraud = book(1, 20_000)
    rules = fired(("refer", random.random(len(risk)) < 0.2))
    claims = judged(risk, fraud, money=Money(100, 5_000))
    verdicts = [
        next(rule_records(claims, rules, ReviewCapacity(0.1, b))).verdict for b in (False, True)
    ]
    assert verdicts == ["pays", "does-not-pay"]


def test_luck_seldom_condemns_any_of_many_sound_rules():
    condemned = 0
    for seed in range(60):
        random, risk, _, _ = book(seed)
        fraud, rank = random.random(len(risk)) < risk, (-risk).argsort().argsort()
        border = (rank >= 450) & (rank < 750)
        # Each rule's claims are exactly as good as the model's borderline ones.
        marks = random.random((20, len(risk))) < 0.012 * (rank >= 750)
        fraud = np.where(marks.any(axis=0), random.random(len(risk)) < risk[border].mean(), fraud)
        records = rule_records(judged(risk, fraud), fired(*(("refer", m) for m in marks)), TENTH)
        condemned += any(record.verdict == "does-not-pay" for record in records)
    assert condemned <= 5


@pytest.mark.parametrize("audit", [1.0, 0.1])
def test_ranges_hold_the_truth_with_and_without_an_audit(audit):
    held, errors = np.zeros(2), []
    for seed in range(100):
        random, risk, ring, fraud = book(seed)
        rules, chance = fired(("refer", ring)), np.where(ring, 0.5, risk)
        truth = compare_ways(judged(risk, chance), rules, 0.1)
        referred = risk > np.quantile(risk, 0.9)
        weight = np.where(referred, 1, (random.random(len(risk)) < audit) / audit)
        found = compare_ways(judged(risk, fraud, weight=weight, stratum=referred), rules, 0.1)
        pairs = [(c.both_over_model, c.ways["both"].frauds_caught) for c in (found, truth)]
        held += [seen.holds(due.value) for seen, due in zip(*pairs, strict=True)]
        errors.append(found.both_over_model.value - truth.both_over_model.value)
    assert (held >= 83).all()
    assert abs(np.mean(errors)) < 3 * np.std(errors) / 10


def test_without_an_audit_only_checked_rules_are_judged():
    random, risk, ring, fraud = book(2, 20_000)
    anyone = random.random(len(risk)) < 0.03
    checked = anyone | (risk > np.quantile(risk, 0.9))
    claims = judged(risk, fraud, weight=checked * 1.0, stratum=checked, representative=False)
    rules = fired(("refer", anyone), ("flag", ring))
    assert compare_ways(claims, rules, 0.1) is None
    dead, unchecked = rule_records(claims, rules, TENTH)
    assert (dead.verdict, dead.frauds.value) == ("does-not-pay", pytest.approx(fraud[anyone].sum()))
    assert (unchecked.verdict, unchecked.frauds) == ("undecided", None)


def test_the_search_finds_a_planted_rule_and_no_idle_term():
    random = np.random.default_rng(0)
    values = np.c_[random.integers(0, 4, 8_000), random.integers(0, 10, (8_000, 6))].astype(float)
    values[random.random(8_000) < 0.05, 1] = np.nan
    inputs = [Input(name="kind", kind="category", levels=tuple("abcd"))]
    inputs += [Input(name=f"x{at}", kind="number") for at in range(6)]
    planted = (values[:, 0] == 2) & (values[:, 1] <= 1)
    fraud = random.random(8_000) < np.where(planted, 0.5, 0.04)
    search = RuleSearch(Features(values, tuple(inputs)), fraud, np.ones(8_000))
    found = [set(terms) for terms in search.rules(np.ones(8_000, bool), 3)]
    assert found == [{Term(0, "include", 2), Term(1, "max", 1)}]
