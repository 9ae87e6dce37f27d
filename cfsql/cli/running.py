"""Makes a typer command of a method of the API, and runs it on the database that it names."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from cfsql.api.commands import Command, InShell, ShellCall
from cfsql.cli.options import Cluster, CommonOptions, Direct, as_parameter, pick
from cfsql.cli.session import opened
from cfsql.engine.resources import Machine
from cfsql.ingest.options import Loading, Reading
from cfsql.options import Option, flag

_PLAIN_KINDS = (bool, int, float, Path)


def shell_function(command: Command, method: Callable[..., Any]) -> Callable[..., None]:
    """A function with the signature that typer needs. A static method gets no database."""
    own = _own_parameters(method)
    has_database = "self" in inspect.signature(method).parameters
    options = command.options | (_of_the_database(command) if has_database else {})

    def run(**typed: Any) -> None:
        call = ShellCall(typed, _keywords(command, own, typed), command.show)
        command.in_shell(call)
        if not has_database:
            method(**call.keywords)
            return
        with opened(call.typed, call.show) as database:
            method(database, **call.keywords)

    parameters = [as_parameter(name, *one) for name, one in own.items()]
    parameters += [as_parameter(n, InShell(one)) for n, one in options.items() if n not in own]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run


def _own_parameters(method: Callable[..., Any]) -> dict[str, tuple[InShell, bool]]:
    """The method's parameters that the shell takes, and whether each is required."""
    found = {}
    for name, parameter in inspect.signature(method).parameters.items():
        if get_origin(parameter.annotation) is Annotated:
            annotation, taken = get_args(parameter.annotation)
            kinds = (kind for kind in get_args(annotation) or [annotation] if kind in _PLAIN_KINDS)
            kind = taken.option.kind or (str if str in get_args(annotation) else next(kinds, str))
            is_required = parameter.default is parameter.empty
            default = None if is_required else parameter.default
            option = replace(taken.option, kind=kind, default=default)
            found[name] = replace(taken, option=option), is_required
    return found


def _of_the_database(command: Command) -> dict[str, Option]:
    """The options that say where the data is, and where the result goes."""
    options: dict[str, Option] = {}
    if command.takes_data:
        loading = {n: replace(one, heading=Direct.heading) for n, one in Loading.declared().items()}
        options |= Direct.declared() | loading | Reading.declared()
    if command.takes_spark:
        options |= Cluster.declared()
    return options | CommonOptions.declared() | Machine.declared()


def _keywords(
    command: Command, own: dict[str, tuple[InShell, bool]], typed: dict[str, Any]
) -> dict[str, Any]:
    """What was given, and no more, so that the method supplies the defaults."""
    keywords = pick(typed, command.options)
    if typed.get("data") and not command.reads_like_data:
        for name in Reading.declared().keys() - {"encoding"}:  # they describe --data
            keywords.pop(name, None)
    for name, (taken, _) in own.items():
        if (given := typed[name]) is not None:
            parse = taken.option.parse
            keywords[name] = parse(flag(name), given) if parse else given
    return keywords
