"""A trained model's summary, in a few plain lines."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from claimsift.cli.rule_lines import print_rule_review
from claimsift.cli.terminal import print_findings, print_table, say
from claimsift.findings import Finding
from claimsift.report.training_capacity import no_capacity_pays, no_claim_pays
from claimsift.report.training_headline import headline, scope_note
from claimsift.scoring.model_file.storage import model_paths


def _range(figure: Mapping[str, float], pattern: str = ",.0f") -> str:
    return f"{figure['low']:{pattern}} to {figure['high']:{pattern}}"


def _catch(summary: Mapping[str, Any]) -> None:
    expected, rivals = summary["expected"], summary["comparison"]
    say(f"{headline(summary)}.", "bold")
    say(
        f"Most likely {expected['frauds_at_capacity']['value']:,.0f}. Picking at random would "
        f"catch {rivals['random']['frauds_caught']:,.0f}, and a lookup table "
        f"{rivals['baseline']['frauds_caught']:,.0f}."
    )
    if note := scope_note(summary):
        say(note)
    if saving := expected["saving"]:
        say(f"Saving: {saving['value']:,.0f} ({_range(saving)}).")


def _forecast(summary: Mapping[str, Any]) -> None:
    if no_claim_pays(summary):
        say("At these costs, no claim is worth investigating.", "bold")
    else:
        if no_capacity_pays(summary):
            say("At these costs, investigating did not pay in the backtest.", "bold")
        _catch(summary)
    auc = summary["expected"]["auc"]
    judged = "later" if summary["validation"] == "forward" else "shuffled"
    say(
        f"AUC {auc['value']:.3f} ({_range(auc, '.3f')}), judged on {judged} claims. Ranges are 90%."
    )
    if added := summary["added"]:
        first, *steps = added["steps"]
        gains = ", and ".join(f"{step['frauds_caught']:,.0f} with {step['step']}" for step in steps)
        say(f"The backtest caught {first['frauds_caught']:,.0f} frauds by columns alone, {gains}.")


def _rules(summary: Mapping[str, Any]) -> None:
    if rules := summary["details"].get("rules"):
        say("The tree's rules, with each one's share and fraud rate in the training claims:")
        rows = [
            (" and ".join(rule["conditions"]), f"{rule['share']:.1%}", f"{rule['fraud_rate']:.1%}")
            for rule in rules
        ]
        print_table(("If", "Claims", "Fraud"), [(words or "Any claim", *x) for words, *x in rows])
        say()


def files_written(out: Path) -> str:
    """Name the files that training wrote in the folder `out`."""
    model_names = [path.name for path in model_paths(out / "model.claimsift") if path.exists()]
    return f"Wrote {', '.join(model_names)}, summary.json and report.html in {out}"


def print_training(summary: Mapping[str, Any], out: Path) -> None:
    print_findings(Finding(**finding) for finding in summary["findings"])
    used = sum(column["used"] for column in summary["columns"].values())
    trained = f"Trained {summary['model']} on {summary['claims']:,} claims and {used} columns"
    say()
    _rules(summary)
    if summary["expected"]:
        marked = f'{summary["target"]} = "{summary["positive"]}"'
        say(f"{trained}, with {summary['frauds']:,} frauds ({marked}).")
        _forecast(summary)
        if any(finding["code"] == "no-better-than-random" for finding in summary["findings"]):
            say("That may be no better than random: do not rely on this model.", "bold red")
    else:
        say(f"{trained}, learning from no fraud label.")
        say("It ranks claims by how unusual they are. That is no probability, and no forecast.")
    print_rule_review(summary.get("rules"))
    say(files_written(out))
