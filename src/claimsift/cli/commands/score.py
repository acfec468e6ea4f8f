"""The command `claimsift score`, which applies a saved model to new claims.

Its output is the worklist: the claims with their scores, reasons, and whether to refer each one to
an investigator. An audit is a random sample of the other claims, to be checked too.

Rules are the insurer's own red flags. The history is earlier claims, with which new ones may share
values such as a phone number. A `PredictionArtifact` is a model of amounts or classes, not of
fraud. Notices, or findings, are warnings and remarks for the user.

The parameters `sources` and `reading` each stand for a group of flags, and arrive as a dict by flag
name.
"""

from pathlib import Path
from typing import Annotated

from typer import Option

from claimsift.cli import options
from claimsift.cli.terminal import print_findings, print_json, say
from claimsift.files import check_outputs, nearest_folder
from claimsift.progress import showing_progress, stage


def score(
    model: options.ModelFile,
    claims: options.ClaimsArgument,
    out: Annotated[Path, Option(help="The worklist: .csv, .xlsx or .parquet.", metavar="FILE")],
    history: options.History = None,
    capacity: Annotated[
        str | None,
        Option(help="Refer exactly this many, in place of the stored cutoff.", metavar="SHARE|N"),
    ] = None,
    reasons: Annotated[
        str, Option(help="Who gets reasons.", metavar="all|referred|none")
    ] = "referred",
    audit: Annotated[
        str | None,
        Option(help="Mark this many unreferred claims for a random check.", metavar="SHARE|N"),
    ] = None,
    audit_in_capacity: Annotated[
        bool, Option("--audit-in-capacity", help="Refer fewer, to make room for the audit.")
    ] = False,
    rules: options.Rules = None,
    ranked: Annotated[bool, Option("--ranked", help="Best first. A workbook always is.")] = False,
    seed: options.Seed = 0,
    *,
    config: options.JoinsConfig = None,
    sources: options.Sources,
    reading: options.Reading,
    as_json: options.AsJson = False,
) -> None:
    """Write the worklist: which claims to refer, and why.

    A model of amounts or classes adds its predictions, and gives every claim reasons.

    Example: claimsift score model/model.claimsift new-claims.csv --out worklist.xlsx
    """
    from claimsift.cli.prediction_lines import print_predicted
    from claimsift.reading.cells.table import ReadOptions
    from claimsift.reading.sources.arguments import source_from_arguments
    from claimsift.reading.sources.kinds import input_files
    from claimsift.scoring.history import with_history
    from claimsift.scoring.model_file.prediction_artifact import PredictionArtifact
    from claimsift.scoring.model_file.storage import (
        any_model_from_files,
        model_paths,
        read_model_files,
    )
    from claimsift.scoring.pipeline.predicting import refuse_fraud_settings
    from claimsift.scoring.provenance import Provenance
    from claimsift.scoring.rules.rule_file import load_rules
    from claimsift.scoring.rules.rulebook import rulebook_for_model
    from claimsift.scoring.worklist.predicted_file import PredictedFile
    from claimsift.scoring.worklist.saving import save_worklist
    from claimsift.scoring.worklist.worklist import score_claims, worklist_options
    from claimsift.scoring.writers import check_worklist_path, check_worklist_size, write_worklist

    source = source_from_arguments(claims, **sources, config=config, joins_only=True)
    rule_set = None if rules is None else load_rules(rules)
    rule_paths = rule_set.paths if rule_set else ()
    inputs = [*model_paths(model), config, *input_files([source, *(history or ())]), *rule_paths]
    check_outputs([out], inputs)
    check_worklist_path(out)
    request = worklist_options(reasons, capacity, audit, seed, audit_in_capacity)
    read_options = ReadOptions(**reading)
    # A long file is spooled to temporary files beside the output. That disk must hold the claims
    # anyway, while the system's temporary folder may be small or in memory.
    spool_folder = nearest_folder(out)
    with showing_progress():
        files = read_model_files(model)
        loaded = any_model_from_files(files, str(model))
        loaded, notices = with_history(loaded, history or (), read_options, source)
        provenance = Provenance(files.checksum, rule_set.identity if rule_set else None)
    if isinstance(loaded, PredictionArtifact):
        refuse_fraud_settings(loaded, capacity=capacity, audit=audit, rules=rules, ranked=ranked)
        with showing_progress(), stage("Scoring claims"):
            with_reasons = request.reasons != "none"
            predicted = PredictedFile(loaded, source, read_options, with_reasons, spool_folder)
            write_worklist(predicted.batches(), out, provenance=provenance, content="Predictions")
        print_predicted(predicted.rows, predicted.totals, notices + predicted.notices, out, as_json)
        return
    with showing_progress():
        rulebook = rulebook_for_model(loaded, rule_set)
        worklist = score_claims(loaded, source, read_options, request, spool_folder, rulebook)
        check_worklist_size(out, len(worklist))
        with stage("Writing the worklist"):
            save_worklist(worklist, out, provenance, ranked)

    ranking = worklist.claim_ranking
    referred, audited = ranking.referred, ranking.audited
    notices += worklist.notices
    print_findings(notices)
    if as_json:
        totals = {"rows": len(worklist), "referred": referred, "audited": audited}
        print_json({**totals, "out": str(out), "findings": notices})
        return
    say(f"Refer {referred:,} of {len(ranking):,} claims ({referred / len(ranking):.1%}).", "bold")
    if counts := worklist.ruled_counts:
        say("The rules refer {refer:,} claims, clear {clear:,} and flag {flag:,}.".format(**counts))
    if loaded.policy.awaits_forecast:
        say(f"Check the {audited:,} marked audit too: they are drawn at random, to learn from.")
        say("This model is from a cold start. It has no probabilities and no forecast yet.")
    elif audited:
        say(f"Also check the {audited:,} marked audit: they show how much fraud is missed.")
    say(f"Wrote {out}")
