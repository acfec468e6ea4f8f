"""Names in the source stay distinct and descriptive."""

import ast
from collections import Counter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"


@pytest.fixture(scope="module")
def nodes():
    trees = (ast.parse(file.read_text("utf-8")) for file in SOURCE.rglob("*.py"))
    return [node for tree in trees for node in ast.walk(tree)]


def test_no_two_classes_share_a_name(nodes):
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_variable_is_called_each_one_or_some(nodes):
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    assert names & {"each", "one", "some"} == set()
