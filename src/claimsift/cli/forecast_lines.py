"""Print a fraud model's summary, which is the content of summary.json, in a few lines.

The summary's `expected` is the forecast for the next period, which a model trained without outcomes
lacks. Its `findings` are notes and warnings, each with a `code`. The lookup table is a baseline of
fraud rates by two columns. A link is a column, such as a phone, whose shared values tie claims
together.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from claimsift.cli.fairness_lines import print_fairness_summary
from claimsift.cli.rule_lines import print_rule_review
from claimsift.cli.terminal import print_summary_findings, print_table, say
from claimsift.report.cold_start import cold_start_sentences
from claimsift.report.training.capacity import no_capacity_pays, no_claim_pays
from claimsift.report.training.headline import headline, scope_note
from claimsift.scoring.model_file.storage import model_paths


def _format_range(figure: Mapping[str, float], pattern: str = ",.0f") -> str:
    """Format the 90% range of an estimate, such as "120 to 150"."""
    return f"{figure['low']:{pattern}} to {figure['high']:{pattern}}"


def _print_expected_catch(summary: Mapping[str, Any]) -> None:
    """Print the frauds and money that the model should catch, beside two simple baselines."""
    expected, baselines = summary["expected"], summary["comparison"]
    say(f"{headline(summary)}.", "bold")
    say(
        f"Most likely {expected['frauds_at_capacity']['value']:,.0f}. Picking at random would "
        f"catch {baselines['random']['frauds_caught']:,.0f}, and a lookup table "
        f"{baselines['baseline']['frauds_caught']:,.0f}."
    )
    if note := scope_note(summary):
        say(note)
    if saving := expected["saving"]:
        say(f"Saving: {saving['value']:,.0f} ({_format_range(saving)}).")


def _print_forecast(summary: Mapping[str, Any]) -> None:
    """Print the expected catch, the AUC, and what links and text added to the columns."""
    if no_claim_pays(summary):
        say("At these costs, no claim is worth investigating.", "bold")
    else:
        if no_capacity_pays(summary):
            say("At these costs, investigating did not pay in the backtest.", "bold")
        _print_expected_catch(summary)
    auc = summary["expected"]["auc"]
    judged = "later" if summary["validation"] == "forward" else "shuffled"
    say(
        f"AUC {auc['value']:.3f} ({_format_range(auc, '.3f')}), judged on {judged} claims. "
        "Ranges are 90%."
    )
    if added := summary["added"]:
        first, *steps = added["steps"]
        gains = ", and ".join(f"{step['frauds_caught']:,.0f} with {step['step']}" for step in steps)
        frauds = "confirmed frauds" if added["confirmed_only"] else "frauds"
        caught = f"{first['frauds_caught']:,.0f} {frauds}"
        say(f"The backtest caught {caught} by columns alone, {gains}.")


def _print_tree_rules(summary: Mapping[str, Any]) -> None:
    """Print the rule of each leaf, if the model is a single decision tree."""
    if rules := summary["details"].get("rules"):
        codes = {finding["code"] for finding in summary["findings"]}
        claims = "checked" if "only-investigated" in codes else "training"
        say(f"The tree's rules, with each one's share and fraud rate in the {claims} claims:")
        rows = [
            (
                " and ".join(rule["conditions"]) or "Any claim",
                f"{rule['share']:.1%}",
                f"{rule['fraud_rate']:.1%}",
            )
            for rule in rules
        ]
        print_table(("If", "Claims", "Fraud"), rows)
        say()


def files_written(out: Path) -> str:
    """Name the files that training wrote in the folder `out`."""
    model_names = [path.name for path in model_paths(out / "model.claimsift") if path.exists()]
    return f"Wrote {', '.join(model_names)}, summary.json and report.html in {out}"


def print_training(summary: Mapping[str, Any], out: Path) -> None:
    """Print what `train` found and forecast, and the files that it wrote in `out`."""
    print_summary_findings(summary)
    used = sum(column["used"] for column in summary["columns"].values())
    trained = f"Trained {summary['model']} on {summary['claims']:,} claims and {used} columns"
    say()
    _print_tree_rules(summary)
    if summary["expected"]:
        marked = f'{summary["target"]} = "{summary["positive"]}"'
        say(f"{trained}, with {summary['frauds']:,} frauds ({marked}).")
        _print_forecast(summary)
        if any(finding["code"] == "no-better-than-random" for finding in summary["findings"]):
            say("That may be no better than random: do not rely on this model.", "bold red")
    elif progress := summary.get("cold_start"):
        say(f"Cold start on {summary['claims']:,} claims and {used} columns.")
        say("There is no forecast yet.", "bold")
        for sentence in cold_start_sentences(progress):
            say(sentence)
    else:
        say(f"{trained}, learning from no fraud label.")
        say("It ranks claims by how unusual they are. That is no probability, and no forecast.")
    print_fairness_summary(summary.get("fairness", ()))
    print_rule_review(summary.get("rules"))
    say(files_written(out))
