"""Help under headings, so that the few flags that most people need come first."""

from typing import Any

from typer.core import TyperCommand

# In the order of the work.
COMMANDS = {
    "Find fraud": ("demo", "inspect", "train", "score"),
    "Keep a model in use": ("monitor", "compare", "serve", "desk"),
    "Study methods": ("select", "study", "simulate"),
    "For actuaries": ("deter", "capital"),
}
_FLAGS = {
    "Money and capacity": "amount review_cost fraud_cost recovery capacity period_claims",
    "Late outcomes and partial checks": "outcome_date outcome_delay as_of investigated fraud_rate",
    "Links, text and rules": "link text history rules",
    "Columns": "positive unlabelled time id protected drop keep kind",
    "Choosing the method yourself": "model setting step balance fraud_weight select",
    "The desk": "store public_url oidc_issuer oidc_client_id oidc_claim oidc_role",
    "Databases and joins": "table query join",
    "Reading a file": "sep encoding sheet decimal date_format missing",
    "Running": "seed jobs scheduler",
}
_HEADINGS = {flag: heading for heading, flags in _FLAGS.items() for flag in flags.split()}
_FEW_FLAGS = 12


class SectionedCommand(TyperCommand):
    """A flag stays among the first options unless two or more of its subject have a heading."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        shown = [(p, record) for p in self.get_params(ctx) if (record := p.get_help_record(ctx))]
        subjects = [
            "Arguments" if p.param_type_name == "argument" else _HEADINGS.get(p.name or "")
            for p, _ in shown
        ]
        sections: dict[str, list[Any]] = {name: [] for name in ("Arguments", "Options", *_FLAGS)}
        for subject, (_, record) in zip(subjects, shown, strict=True):
            apart = subject == "Arguments" or (
                len(shown) > _FEW_FLAGS and subjects.count(subject) > 1
            )
            sections[subject if subject and apart else "Options"].append(record)
        write_sections(formatter, sections)


def write_sections(formatter: Any, sections: dict[str, list[Any]]) -> None:
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)
