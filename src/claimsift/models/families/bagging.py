"""Bagging: a forest whose every split may use any column."""

from dataclasses import replace

from claimsift.models.families.lightgbm_trees import FOREST

BAGGING = replace(
    FOREST,
    name="bagging",
    defaults={**FOREST.defaults, "trees": 50, "leaves": 32, "column_share": 1.0},
    tuning=({}, {"leaves": 12}, {"leaves": 128}),
)
