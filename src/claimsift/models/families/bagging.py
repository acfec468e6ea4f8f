"""Bagging: a forest whose every split may use any column."""

from dataclasses import replace

from claimsift.models.families.lightgbm_trees import FOREST
from claimsift.models.family import number, whole

BAGGING = replace(
    FOREST,
    name="bagging",
    parameters={
        **FOREST.parameters,
        "trees": whole(50, 1, 10_000),
        "leaves": whole(32, 2, 4_096),
        "column_share": number(1.0, 0.001, 1),
    },
    tuning=({}, {"leaves": 12}, {"leaves": 128}),
)
