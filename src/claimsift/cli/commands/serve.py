"""claimsift serve"""

import os
from dataclasses import replace
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from claimsift.cli import options
from claimsift.cli.link_options import History
from claimsift.errors import InputError
from claimsift.server.settings import MEGABYTE, Limits, Service

_EXTRA = ("fastapi", "prometheus_client", "uvicorn")


def serve(
    model: options.ModelFile,
    history: History = None,
    rules: options.Rules = None,
    host: Annotated[
        str,
        Option(help="Any but a loopback address needs CLAIMSIFT_TOKEN set.", metavar="ADDRESS"),
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.", metavar="N")] = 8000,
    workers: Annotated[int, Option(min=1, max=256, help="Processes.", metavar="N")] = 1,
    max_claims: Annotated[
        int, Option(min=1, help="The most claims in one request.", metavar="N")
    ] = Limits.claims,
    max_body: Annotated[
        int, Option(min=1, max=1024, help="The largest request.", metavar="MB")
    ] = Limits.body_bytes // MEGABYTE,
    max_file: Annotated[
        int, Option(min=1, max=1024, help="The largest file that the page takes.", metavar="MB")
    ] = Limits.file_bytes // MEGABYTE,
) -> None:
    """Serve the HTTP API and a page for investigators.

    If the environment variable CLAIMSIFT_TOKEN is set, every route but /healthz needs that token.

    Example: claimsift serve model/model.claimsift --port 8000
    """
    from claimsift.server.access import token_for

    token = token_for(host, os.environ)
    if absent := [name for name in _EXTRA if find_spec(name) is None]:
        raise InputError(
            f"serve needs libraries that are not installed: {', '.join(absent)}.",
            'in a clone of claimsift, run: pip install ".[serve]"',
        )

    from claimsift.artifact.model_file import any_model_from_bytes, model_bytes, read_model_bytes
    from claimsift.artifact.prediction import PredictionArtifact
    from claimsift.cli.terminal import print_findings, say
    from claimsift.io.table import ReadOptions
    from claimsift.prediction.predicting import refuse_fraud_settings
    from claimsift.rules.notices import notices_without_claims
    from claimsift.rules.rule_file import load_rules
    from claimsift.rules.rulebook import rules_for
    from claimsift.scoring.history import with_history
    from claimsift.server.running import address_of, listen, run

    limits = Limits(max_claims, max_body * MEGABYTE, max_file * MEGABYTE)
    declared = None if rules is None else load_rules(rules)
    service = Service(read_model_bytes(model), token, limits, declared)
    # A damaged file is refused here, once, and not by each worker.
    loaded = any_model_from_bytes(service.model_file, str(model))
    if isinstance(loaded, PredictionArtifact):
        refuse_fraud_settings(loaded, rules=rules)
    elif book := rules_for(loaded, declared):
        print_findings(notices_without_claims(book, loaded))
    if history:
        loaded, notices = with_history(loaded, history, ReadOptions())
        service = replace(service, model_with_history=model_bytes(loaded))
        any_model_from_bytes(service.scoring_model, f"{model} with its history")
        print_findings(notices)
    with listen(host, port) as listener:
        address = address_of(listener)
        say(f"Serving {model} (SHA-256 {service.checksum})", stderr=True)
        if declared:
            say(f"With the rules in {rules} (SHA-256 {declared.checksum})", stderr=True)
        say(f"The page: {address}/", "bold", stderr=True)
        say(f"The API: POST {address}/v1/score, described at /openapi.json", stderr=True)
        say(f"{'Callers need the token. ' if token else ''}Ctrl-C stops it.", stderr=True)
        run(service, listener, workers)
