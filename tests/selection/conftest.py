import pytest

from claimsift.dataset.labelled import labelled_claims
from claimsift.dataset.loading import take_in
from claimsift.dataset.settings import ClaimSettings
from claimsift.demo.synthetic import make_causes
from claimsift.splits.folds import stratified_splits


@pytest.fixture(scope="session")
def sample_of():
    def sample_of(frame):
        return labelled_claims(take_in(frame, ClaimSettings(target="fraud"))).sample

    return sample_of


@pytest.fixture(scope="session")
def small(sample_of):
    """A sample with two causes among six columns, one split of it, and the causes' positions."""
    frame, causes = make_causes(1_500, seed=1, causes=2, columns=6)
    sample = sample_of(frame)
    positions = tuple(map(sample.features.names.index, causes))
    return sample, stratified_splits(sample.fraud, 2, 0)[:1], positions
