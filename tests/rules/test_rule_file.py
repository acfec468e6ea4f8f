import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from claimsift import InputError, Notice
from claimsift.scoring.rules.declarations import RuleSet
from claimsift.scoring.rules.rule_file import MAX_RULES, load_rules

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.findings.Notice")
LARGE = '{ column = "amount", min = 5000 }'


@pytest.mark.parametrize(
    ("action", "when", "said"),
    [
        ("deny", LARGE, "action is 'deny'"),
        ("refer", "", "from 1 to 50 conditions"),
        ("refer", '{ column = "amount", mn = 5 }', 'no key "when #1 mn".\nHint: did you mean "min'),
        ("refer", '{ column = "amount" }', "give one of"),
        ("refer", '{ column = "amount", min = 1, include = [2] }', "give one of"),
        ("refer", '{ column = "amount", min = 9, max = 1 }', "min is above max"),
        ("refer", '{ column = "amount", min = "5,000" }', "should be a number"),
        ("refer", '{ column = "amount", min = nan }', "should be a number"),
        ("refer", '{ column = "amount", min = true }', "should be a number"),
        ("refer", '{ column = "amount", min = 1, max = 2025-01-01 }', "two numbers"),
        ("refer", '{ column = "amount", include = ["lots"] }', "not a number"),
        ("refer", '{ column = "claim_date", min = 2025 }', "not a date"),
        ("refer", '{ column = "region", min = 1 }', "is read as category"),
        ("refer", '{ column = "amuont", min = 1 }', 'did you mean "amount"'),
        ("refer", '{ column = "iban", list = "absent.csv" }', "absent.csv could not be opened"),
        ("refer", '{ column = "region", include = ["x"], sheet = "A" }', "there is none"),
        ("refer", '{ link = "phone", min = 2 }', 'no such link.\nHint: train with link="phone"'),
        ("refer", '{ link = "phone", days = 30 }', "a link needs min or max"),
        ("refer", '{ column = "amount", min = 1, days = 30 }', "days is for a link"),
        ("refer", "{ min = 1 }", "give either column or link"),
        ("refer", '{ column = "fraud", include = ["Yes"] }', "only after a claim is checked"),
        ("refer", """{ column = "__import__('os')", min = 1 }""", "there is no column"),
    ],
)
def test_a_wrong_rule_is_refused_by_name(model, claims, rules_file, action, when, said):
    with pytest.raises(InputError, match=re.escape(said)) as refusal:
        model.score(claims, rules=rules_file(("Sound", "flag", LARGE), ("Odd one", action, when)))
    assert '"Odd one"' in refusal.value.message
    assert refusal.value.hint


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "has 0 rules"),
        ("[[rule]]\nname = 'a'", 'did you mean "rules"'),
        ("[rules]\nname = 'a'", "two brackets"),
        ("[[rules]\n", "not valid TOML"),
        ("a = " + "[" * 5000, "nested too deeply|not valid TOML"),
        ("#" * 5_000_000, "at most 4 MB"),
        ("[[rules]]\naction = 'flag'", "rule #1: name: field required"),
        (f"[[rules]]\nname = 'a; b'\naction = 'flag'\nwhen = [{LARGE}]", "semicolon"),
        (f"[[rules]]\nname = 'a'\naction = 'flag'\nwhen = [{LARGE}]\n" * 2, "two rules are named"),
        ("[[rules]]\n" * (MAX_RULES + 1), "from 1 to 1,000"),
    ],
    ids=range(10),
)
def test_a_wrong_file_is_refused(tmp_path, text, said):
    (tmp_path / "rules.toml").write_text(text)
    with pytest.raises(InputError, match=said):
        load_rules(tmp_path / "rules.toml")


@pytest.mark.parametrize("given", ["absent.toml", ".", "a\0b", [{"name": "a"}]])
def test_what_is_no_file_is_refused(given):
    with pytest.raises(InputError, match=r"could not be read|not a rules file|not a path"):
        load_rules(given)


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("list.csv", "Garage\nG001\nG002\n", ""),
        ("list.csv", "G001\nG002\n", ""),
        ("list.csv", "why;garage\nx;g001\ny; G002 \nz;\n", ""),
        ("list.csv", "why,code\nx,G001\ny,G002\n", ', list_column = "code"'),
        ("list.xlsx", None, ', sheet = "Now"'),
        ("list.parquet", None, ""),
    ],
)
def test_a_list_is_any_table_beside_the_rules(
    model, claims, rules_file, tmp_path, name, content, keys
):
    (folder := tmp_path / "lists").mkdir()
    listed = pd.DataFrame({"garage": ["G001", "G002"]})
    if content:
        (folder / name).write_text(content)
    elif keys:
        with pd.ExcelWriter(folder / name) as book:
            pd.DataFrame({"garage": ["G003"]}).to_excel(book, sheet_name="Then", index=False)
            listed.to_excel(book, sheet_name="Now", index=False)
    else:
        listed.to_parquet(folder / name)
    claims.loc[:9, "garage"] = ""
    rules = rules_file(("Watched", "flag", f'{{ column = "garage", list = "lists/{name}"{keys} }}'))
    fired = model.score(claims, rules=rules)["rules"] == "Watched"
    assert fired.tolist() == claims["garage"].isin(["G001", "G002"]).tolist()
    assert fired.any()


@pytest.mark.parametrize(
    ("column", "listed", "same", "others"),
    [
        (
            "phone",
            "07700 900123",
            ["+44 7700 900123", "7700900123", "1; 07700-900123"],
            ["07700 900124"],
        ),
        ("iban", "GB29 NWBK 6016 1331", ["gb29nwbk60161331", "GB29-NWBK-6016-1331"], ["GB29"]),
        ("email", "Ann.Lee@Example.com", [" ann.lee@example.com"], ["annlee@example.com"]),
        ("address", "12 Rue de l'Église", ["12 RUE DE L EGLISE"], ["121 Rue de l'Église"]),
    ],
)
@pytest.mark.parametrize("others_in_batch", [0, 600])
def test_a_list_matches_values_as_people_type_them(
    model, claims, rules_file, tmp_path, column, listed, same, others, others_in_batch
):
    nobody = ["", "unknown", "0000000000"]
    pd.DataFrame({column: [listed, *nobody]}).to_csv(tmp_path / "list.csv", index=False)
    rules = rules_file(("Watched", "flag", f'{{ column = "{column}", list = "list.csv" }}'))
    cells = [*same, *others, *nobody, *(f"0161 496 {n:04}" for n in range(others_in_batch))]
    with pytest.warns(Notice, match='list-values-unusable.*"unknown": 2 in all'):
        ruled = model.score(claims[: len(cells)].assign(**{column: cells}), rules=rules)
    assert ruled[column][ruled["rules"] == "Watched"].tolist() == same


@pytest.mark.parametrize(
    "keys",
    [
        'list = "lists.db", table = "garages"',
        'list = "lists.db", query = "select * from garages"',
        'list = "sqlite:///{folder}/lists.db#garages"',
    ],
)
def test_a_list_may_be_in_a_database(model, claims, rules_file, tmp_path, keys):
    with closing(sqlite3.connect(tmp_path / "lists.db")) as database:
        pd.DataFrame({"garage": ["G001"], "why": ["x"]}).to_sql("garages", database, index=False)
    rules = rules_file(
        ("Watched", "flag", f'{{ column = "garage", {keys.format(folder=tmp_path)} }}')
    )
    fired = model.score(claims, rules=rules)["rules"] == "Watched"
    assert fired.tolist() == (claims["garage"] == "G001").tolist()
    # What goes to a server's workers has no URL, as that may hold a password.
    assert "sqlite:" not in load_rules(rules).model_dump_json()


def test_a_list_with_several_other_columns_is_not_guessed_at(rules_file, tmp_path):
    (tmp_path / "list.csv").write_text("why,code\nx,G001\n")
    with pytest.raises(InputError, match=r'(?s)no column "garage".*list_column'):
        load_rules(rules_file(("Watched", "flag", '{ column = "garage", list = "list.csv" }')))


def test_the_checksum_follows_the_lists_and_rules_survive_json(rules_file, tmp_path):
    when = '{ column = "a", list = "l.csv" }, { column = "b", min = 2025-01-31 }'
    path = rules_file(("Watched", "flag", when + ', { column = "c", max = 05:00:00 }'))
    loaded = []
    for value in ("x1", "x2"):
        (tmp_path / "l.csv").write_text(f"a\n{value}\n")
        loaded.append(load_rules(path))
    assert loaded[0].checksum != loaded[1].checksum
    assert RuleSet.model_validate_json(loaded[0].model_dump_json()) == loaded[0]
