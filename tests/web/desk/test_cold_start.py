import pandas as pd

import claimsift
from tests.desk.sample import install_model


def test_the_queue_says_that_a_cold_start_has_no_forecast(desk, new_claims, tmp_path):
    manager = desk.visitor("manager")
    assert "no forecast yet" not in manager.get("/").text
    claims = pd.DataFrame(new_claims)[["claim_id", "claim_date", "amount", "fault"]]
    claimsift.train(claims, cold_start=True, id="claim_id").save(tmp_path / "model.claimsift")
    install_model(desk.store, tmp_path / "model.claimsift")
    assert desk.api.post("/v1/claims", json={"claims": new_claims[:20]}).status_code == 200
    assert "There is no forecast yet" in manager.get("/").text
    claim_id = new_claims[0]["claim_id"]
    case_page = f"/desk/claim?id={claim_id}"
    manager.submit(case_page, action="open", note="A tip-off.")
    manager.submit(case_page, action="take")
    own_cases = manager.get("/?show=mine").text
    assert claim_id in own_cases and "10.00" not in own_cases and ">Score<" not in own_cases
    assert "The model had learned nothing yet" in manager.get(case_page).text
    assert manager.get("/desk/team").status_code == 200
    assert desk.api.get("/v1/model").json()["expected"] is None
