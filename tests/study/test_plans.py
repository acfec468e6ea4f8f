from pathlib import Path

import pytest

from claimsift import InputError
from claimsift.study.plan import plan_error, read_plan
from claimsift.study.stages import stages_of
from claimsift.wording import join_messages, setting

EXAMPLES = Path(__file__).parents[2] / "examples"
ONE = '[[candidates]]\nmodel = "logistic"\n'
FIRST = '[[stages]]\nname = "Weights"\n[[stages.candidates]]\nmodel = "tree"\nweight = [1, 5]\n'
SECOND = '[[stages]]\nname = "Final"\n[[stages.candidates]]\n'


@pytest.fixture
def stages(tmp_path):
    def read(text):
        path = tmp_path / "plan.toml"
        path.write_text(f'target = "fraud"\n{text}')
        return stages_of(read_plan(path, {}), path.name)

    return read


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('protocl = "holdout"\n' + ONE, 'did you mean "protocol"'),
        ('protocol = "boostrap"\n' + ONE, 'did you mean "bootstrap"'),
        ('criterion = "average-presicion"\n' + ONE, 'did you mean "average-precision"'),
        ('[[candidates]]\nmodel = "svm-lineer"', 'did you mean "svm-linear"'),
        ('[[candidates]]\nmodel = "forest"\nsettings = { leafs = 3 }', 'did you mean "leaves"'),
        (ONE + "weights = [1, 2]", 'did you mean "weight"'),
        (ONE + 'search = "anealing"', 'did you mean "annealing"'),
        (ONE + 'steps = "kernal-pca"', 'did you mean "kernel-pca"'),
        (ONE + 'steps = { step = "pca", component = 3 }', 'did you mean "components"'),
        (FIRST + 'balanse = "none"', 'did you mean "balance"'),
        (FIRST + SECOND + 'leader_of = "weight"', 'did you mean "Weights"'),
        (FIRST + SECOND + 'leader_of = "Weights"\nsettings = { C = 1 }', 'stage "Final"'),
        (FIRST + SECOND + 'leader_of = "Final"', "no earlier stage"),
        (FIRST + FIRST, 'two stages are named "Weights"'),
        (FIRST + '[[stages]]\nname = "Empty"', "0 candidates"),
        (ONE + 'balance = "30/80"', "add up to 100"),
        (ONE + "weight = [1, -2]", "above 0"),
        (ONE + "weight = nan", "above 0"),
        (ONE + "weight = true", "above 0"),
        (ONE + "weight = []", "at least 1"),
        (ONE + "settings = { penalty = 2024-01-01 }", "a number or a word"),
        (ONE + 'search = "forward"\nsearch_budget = 2', "takes 3 fits"),
        (ONE + "search_budget = 50", "need a search"),
        (ONE + f"weight = {list(range(1, 2002))}", "2,001 candidates"),
        ("[[candidates]]\nweight = 2", '"model" or "leader_of"'),
        ("folds = 1\n" + ONE, "2 folds or more"),
        ('protocol = "holdout"\nfolds = 5\n' + ONE, 'takes no "folds"'),
        ('criterion = "money"\n' + ONE, "add review_cost"),
        (ONE + 'search = "forward"\nsearch_criterion = "money"', "add review_cost"),
        ("", "either [[candidates]] or [[stages]]"),
        (ONE, "names no claims"),
    ],
)
def test_a_wrong_plan_is_refused_before_any_work(cli, tmp_path, text, told):
    plan = tmp_path / "plan.toml"
    plan.write_text(f'target = "fraud"\n{text}')
    outcome = cli("study", plan, "--out", tmp_path / "out")
    assert outcome.status == 2
    assert told in outcome.err and "plan.toml" in outcome.err
    assert not (tmp_path / "out").exists()


def test_a_grid_is_every_combination_and_a_repeat_counts_once(stages):
    (stage,) = stages(
        """
        [[candidates]]
        model = ["svm-linear", "SVM_radial"]
        settings = { C = [0.1, 1] }
        balance = ["None", "50:50", "50/50"]
        steps = ["none", { step = "pca", components = 3 }]
        search = ["none", "lasso"]
        """
    )
    pipelines = stage.pipelines({})
    assert len(pipelines) == 2**5
    assert {pipeline.description["balance"] for pipeline in pipelines} == {"none", "50/50"}
    assert {pipeline.description["kernel"] for pipeline in pipelines} == {"linear", "radial"}


def test_a_stage_builds_on_a_leader_and_inherits_from_the_plan(stages):
    first, second = stages(
        'folds = 3\ncriterion = "E2"\n'
        + FIRST
        + '[[stages]]\nname = "Final"\nprotocol = "holdout"\n'
        + '[[stages.candidates]]\nleader_of = "Weights"\nsearch = "forward"'
    )
    assert (first.protocol.folds, second.protocol.folds) == (3, 1)
    (pipeline,) = second.pipelines({"Weights": first.pipelines({})[1]})
    assert pipeline.name == "tree (weight 5) + forward (e2)"
    assert second.pipelines({}) == []


def test_hints_name_the_plans_keys_and_leave_real_flags():
    hint = join_messages(
        ", ", [setting("time"), setting("drop", "a b"), setting("sep"), setting("jobs")]
    )
    error = plan_error(InputError('No column "--time".', hint))
    assert error.message == 'No column "--time".'
    assert str(error.hint_template) == 'the key "time", the key drop = "a b", --sep, --jobs'


def test_the_thesis_runs_every_kernel_and_balancing_at_weight_1():
    first = stages_of(read_plan(EXAMPLES / "thesis.toml", {}), "thesis.toml")[0]
    about = [pipeline.description for pipeline in first.pipelines({})]
    assert {
        (described["kernel"], described["balance"], described["weight"]) for described in about
    } == {
        (kernel, balance, 1)
        for kernel in ("linear", "polynomial", "radial", "sigmoid")
        for balance in ("none", "20/80", "50/50")
    }
