import shutil

import pytest

from claimsift.desk import cases
from claimsift.desk.capacity import set_capacity
from claimsift.desk.intake import load_claims
from claimsift.desk.storage.store import write_setting
from claimsift.desk.values import WeeklyCapacity

from .sample import everything, open_at_monday, open_cases


@pytest.fixture(scope="module")
def sound_file(store_to_copy, linked_model, new_claims, tmp_path_factory):
    path = shutil.copy(store_to_copy(linked_model, 0), tmp_path_factory.mktemp("sound"))
    with open_at_monday(path) as desk:
        set_capacity(desk, WeeklyCapacity(12, 3), "manager")
        load_claims(desk, new_claims[:100], "manager")
        cases.set_outcome(desk, open_cases(desk)[-1].id, "feed", "fraud")
    return path


@pytest.fixture
def store(sound_file, tmp_path):
    with open_at_monday(shutil.copy(sound_file, tmp_path)) as desk:
        yield desk


@pytest.mark.parametrize(
    ("damage", "field"),
    [
        ("UPDATE claims SET outcome = 'honest' WHERE outcome = 'fraud'", "outcome"),
        ("UPDATE claims SET check_probability = 0.5 WHERE number = 3", "check_probability"),
        ("UPDATE claims SET linked_to = 1 WHERE number = 3", "linked_to"),
        ("UPDATE cases SET place = 0 WHERE status = 'open'", "case.place"),
        ("DELETE FROM cases WHERE status = 'closed'", "case"),
        ("DELETE FROM claims WHERE number = 100", "claim"),
        ("UPDATE link_rows SET fraud = 0", "links.fraud"),
        ("DELETE FROM link_values WHERE number = 3", "links.values"),
    ],
)
def test_a_difference_is_found_and_repaired(damage, field, store, cli):
    verify = ("desk", "verify", "--store", store.address.file)
    assert "Checked 100 claims" in cli(*verify).out
    before = everything(store)
    with store.writing() as connection:
        connection.exec_driver_sql(damage)
    found = cli(*verify, "--json")
    assert found.status == 3
    assert field in {difference["field"] for difference in found.json["differences"]}
    assert cli(*verify, "--repair").status == 0
    after = everything(store)
    assert [
        name
        for name in ("claims", "cases", "link_rows", "link_values")
        if after[name] != before[name]
    ] == []


def test_a_queue_that_does_not_follow_the_capacity_is_found(store, cli):
    with store.writing() as connection:
        write_setting(connection, "capacity", {"cases": 14, "audit": 3})
    differences = cli("desk", "verify", "--store", store.address.file, "--json").json["differences"]
    assert [difference["field"] for difference in differences] == 2 * [
        "chosen for the reason score"
    ]
