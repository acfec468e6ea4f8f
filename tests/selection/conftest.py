import pytest

from claimsift.dataset.prepare import prepare
from claimsift.dataset.settings import ClaimSettings
from claimsift.demo.synthetic import make_causes
from claimsift.evaluation.folds import stratified_splits


@pytest.fixture(scope="session")
def sample_of():
    def sample_of(frame):
        return prepare(frame, ClaimSettings(target="fraud")).labelled.sample

    return sample_of


@pytest.fixture(scope="session")
def small(sample_of):
    """A sample with two causes among six columns, one split of it, and the causes' positions."""
    frame, causes = make_causes(1_500, seed=1, causes=2, columns=6)
    sample = sample_of(frame)
    positions = tuple(map(sample.features.names.index, causes))
    return sample, stratified_splits(sample.fraud, 2, 0)[:1], positions
