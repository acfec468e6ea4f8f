"""The benchmarks are too slow to run as tests, but each must at least import."""

import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", sorted(file.stem for file in (ROOT / "benchmarks").glob("*.py")))
def test_the_benchmark_imports(name):
    importlib.import_module(f"benchmarks.{name}")
