import shutil

import pytest

from claimsift.errors import InputError
from claimsift.report.folder import check_report_folder

WRITERS = ("train", "study", "simulate", "individual", "deter", "capital")


@pytest.mark.parametrize("first", WRITERS)
def test_a_folder_is_open_only_to_the_command_that_wrote_it(reports, commands, first):
    writer = commands[first][0]
    check_report_folder(reports[first].parent, writer)
    for other in {commands[name][0] for name in WRITERS} - {writer}:
        with pytest.raises(InputError, match=f"from claimsift {writer}, which {other} would"):
            check_report_folder(reports[first].parent, other)


@pytest.mark.parametrize("name", WRITERS[1:])
def test_commands_leave_a_models_folder_as_it_is(
    cli, reports, commands, folder, tmp_path, monkeypatch, name
):
    monkeypatch.chdir(folder)
    out = shutil.copytree(folder / "train", tmp_path / "model")
    before = {path: path.read_bytes() for path in out.iterdir()}
    refused = cli(*commands[name], "--out", out)
    assert refused.status == 2 and "choose another --out" in refused.err
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("report.html", b"<p>Mine"),
        ("summary.json", b'{"parts": 1}'),
        ("summary.json", b"7"),
        ("summary.json", b"\xff{"),
    ],
)
def test_a_file_of_the_users_own_is_kept_too(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} of unknown origin"):
        check_report_folder(tmp_path, "capital")
