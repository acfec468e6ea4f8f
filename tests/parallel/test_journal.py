import subprocess
import sys
import time

import numpy as np
import pytest

from claimsift.errors import InputError
from claimsift.parallel import journal
from claimsift.parallel.journal import JOURNAL, run_resumable
from claimsift.parallel.runner import open_runner

TASKS = {f"task {number} é\n": number for number in range(6)}


def square(calls, number):
    calls.append(number)
    return {"square": np.int64(number**2), "odd": (np.nan, -np.inf, 0.1 + 0.2), 7: np.ones(2)}


def run(folder, fingerprint="plan", description="Fitting", function=square, tasks=TASKS):
    calls = []
    with open_runner(calls, jobs=1) as runner:
        return run_resumable(runner, function, tasks, folder, fingerprint, description), calls


def test_reloaded_results_are_the_fresh_ones(tmp_path):
    (fresh, _), (again, calls) = run(tmp_path), run(tmp_path)
    assert (fresh.reused, again.reused, calls, again.notices) == (0, 6, [], [])
    assert list(again.results) == list(TASKS)
    assert repr(again.results) == repr(fresh.results)
    assert np.isnan(again.results["task 0 é\n"]["odd"][0])


def test_a_journal_cut_anywhere_loses_only_what_was_cut(tmp_path):
    fresh, _ = run(tmp_path)
    whole = (tmp_path / JOURNAL).read_bytes()
    for length in range(0, len(whole), 7):
        (tmp_path / JOURNAL).write_bytes(whole[:length])
        again, _ = run(tmp_path)
        assert again.reused == whole[: length + 1].count(b"\n")
        assert repr(again.results) == repr(fresh.results)
        assert run(tmp_path)[0].reused == 6


def test_damaged_lines_are_passed_over(tmp_path):
    run(tmp_path)
    path = tmp_path / JOURNAL
    path.write_bytes(b'\xff\xfe\x00\n\x00\x00\n[1]\n{"run": 3}\n' + path.read_bytes())
    assert run(tmp_path)[0].reused == 6


def test_stages_share_a_folder_and_keep_apart(tmp_path):
    run(tmp_path)
    second, _ = run(tmp_path, description="Judging", function=lambda _, number: {"other": number})
    assert (second.reused, second.notices) == (0, [])
    assert run(tmp_path)[0].results["task 3 é\n"]["square"] == 9
    assert run(tmp_path, description="Judging")[0].results == second.results


def test_another_plan_or_version_starts_afresh_with_one_notice(tmp_path, monkeypatch):
    run(tmp_path)
    changed, _ = run(tmp_path, "new plan")
    assert (changed.reused, [notice.code for notice in changed.notices]) == (0, ["started-afresh"])
    assert run(tmp_path, "new plan", "Judging")[0].notices == []
    monkeypatch.setattr(journal, "version", lambda _: "99")
    upgraded, _ = run(tmp_path, "new plan")
    assert (upgraded.reused, len(upgraded.notices)) == (0, 1)


def test_a_failure_is_returned_and_tried_again(tmp_path):
    first, _ = run(tmp_path, function=lambda _, number: {"error": "failed" * (number == 2)})
    assert first.results["task 2 é\n"] == {"error": "failed"}
    assert run(tmp_path)[1] == [2]


def test_a_slow_task_holds_no_result_back(tmp_path):
    def task(path, number):
        deadline = time.monotonic() + 60
        while number == 0 and path.read_text().count("\n") < 5 and time.monotonic() < deadline:
            time.sleep(0.01)
        return {"saved": path.read_text().count("\n")}

    with open_runner(tmp_path / JOURNAL, jobs=2) as runner:
        results = run_resumable(runner, task, TASKS, tmp_path, "plan", "Fitting").results
    assert list(results) == list(TASKS)
    assert results["task 0 é\n"] == {"saved": 5}


def test_work_goes_on_after_a_kill(tmp_path):
    script = """
import os, signal, sys
from pathlib import Path
from claimsift.parallel.journal import run_resumable
from claimsift.parallel.runner import open_runner
def task(_, number):
    return {"square": number**2} if number < 4 else os.kill(os.getpid(), signal.SIGKILL)
with open_runner(0, jobs=1) as runner:
    run_resumable(runner, task, {str(n): n for n in range(6)}, Path(sys.argv[1]), "plan", "Fitting")
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -9
    resumed, calls = run(tmp_path, tasks={str(number): number for number in range(6)})
    assert calls == [4, 5]
    assert [result["square"] for result in resumed.results.values()] == [0, 1, 4, 9, 16, 25]


def test_a_folder_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="could not be written"):
        run(tmp_path / "file")
