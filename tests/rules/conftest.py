import pandas as pd
import pytest

import claimsift


@pytest.fixture(scope="session")
def model(trained):
    return claimsift.load(trained / "model.claimsift")


@pytest.fixture
def claims(trained):
    return pd.read_csv(trained / "new.csv", dtype=str, keep_default_na=False)


@pytest.fixture
def rules_file(tmp_path):
    """Write rules, each given as its name, action and conditions, after any other TOML."""

    def write(*rules, before=""):
        tables = (f'[[rules]]\nname = "{n}"\naction = "{a}"\nwhen = [{w}]\n' for n, a, w in rules)
        path = tmp_path / "rules.toml"
        path.write_text("\n".join([before, *tables]), "utf-8")
        return path

    return write
