from claimsift.demo.synthetic import make_claims


def test_a_trained_model_supplies_todays_rate(cli, book_file, tmp_path):
    make_claims(1500, seed=0).claims.to_csv(tmp_path / "claims.csv", index=False)
    training = "--target", "fraud", "--model", "logistic", "--out", tmp_path, "--json"
    recall = cli("train", tmp_path / "claims.csv", *training).json["expected"]["recall"]["value"]
    model = "--model", tmp_path / "model.claimsift", "--json"

    plan = cli("deter", "--policies", book_file, *model).json
    assert plan["today"]["detection"] == recall
    assert plan["gap"] == plan["detection_needed"] - recall
    assert cli("capital", book_file, "--years", 0, *model).json["detection"] == recall


def test_capital_needs_a_rate(cli, book_file):
    outcome = cli("capital", book_file)
    assert outcome.status == 2
    assert "--detection or --model" in outcome.err
