from claimsift.desk.intake import load_claims
from claimsift.desk.performance import performances


def test_the_team_page_links_parties_as_monitor_does_for_a_file(
    cli, store, party_model, people_book, tmp_path
):
    since, new = people_book[1][:250], people_book[1][250:]
    load_claims(store, since, "manager", history=True)
    load_claims(store, new, "feed")
    since.to_csv(tmp_path / "since.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    arguments = party_model, tmp_path / "new.csv", "--history", tmp_path / "since.csv"
    [shown] = performances(store).items
    assert shown.result["drift"] == cli("monitor", *arguments, "--json").json["drift"]
