import pytest

from claimsift.dataset.outcomes.maturity_findings import describe_frauds_to_come


@pytest.mark.parametrize(
    ("frauds", "count"), [(0.5, "1 is"), (1.4, "1 is"), (1.5, "2 are"), (1200, "1,200 are")]
)
def test_the_verb_agrees_with_the_frauds_to_come(frauds, count):
    assert describe_frauds_to_come(frauds) == f"about {count} still to come"
