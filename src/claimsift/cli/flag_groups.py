"""Groups of flags that are declared once and shared by commands.

A group is a TypedDict of optional flags. A command takes it as one keyword-only parameter, such as
`reading: options.Reading`, and receives a dict in which a flag that was not given is None.
"""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any, get_type_hints, is_typeddict


def expand_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer should see it, with each group's flags in the group's place."""
    groups, parameters = {}, []
    for name, parameter in signature(command).parameters.items():
        if is_typeddict(parameter.annotation):
            groups[name] = get_type_hints(parameter.annotation, include_extras=True)
            parameters += [
                Parameter(flag, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
                for flag, annotation in groups[name].items()
            ]
        else:
            parameters.append(parameter)

    @wraps(command)
    def expanded(**given: Any) -> None:
        grouped = {
            name: {flag: given.pop(flag) for flag in flags} for name, flags in groups.items()
        }
        command(**given, **grouped)

    expanded.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
