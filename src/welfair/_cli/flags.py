"""A command's flags and its config file, both from the options of its specs."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from cyclopts import Group, Parameter

from welfair._base.errors import InputError
from welfair._base.files import located
from welfair._base.mentions import as_flag, spell
from welfair._spec import kinds
from welfair._spec.config import read_config
from welfair._spec.options import REQUIRED, Option, Spec, Topic

Arguments = Mapping[str, Any]
Action = Callable[[Arguments], int | None]  # which gives the exit status, if not 0

_GROUPS = {topic: Group(topic.value, sort_key=at) for at, topic in enumerate(Topic, 1)}
_FILE = "file"  # the one option that is given by position
_CONFIG = Option(
    "config",
    kinds.PATH,
    "A TOML file with any of these flags as keys. Its paths are relative to it, and the command line overrides it: "
    '--where "" drops a key.',
    None,
    Topic.MAIN,
)


def command(action: Action, *specs: type[Spec]) -> Callable[..., int | None]:
    """A function for Cyclopts to call, with the action's name and help. It is passed only the flags that were given."""
    options = [option for spec in specs for option in spec.options()]

    def call(file: str | None = None, /, config: str | None = None, **flags: Any) -> int | None:
        saved = {} if config is None else read_config(config, action.__name__, options)
        given = flags if file is None else {_FILE: file, **flags}
        dropped = {name for name in saved if given.get(name) in ("", [""])}
        arguments = {name: value for name, value in (saved | given).items() if name not in dropped}
        _check(arguments, options, action.__name__, config)
        try:
            return action(arguments)
        except InputError as error:
            if error.argument in saved.keys() - given.keys():
                raise InputError(f'{error.spelled(as_flag)} (That setting is in "{config}".)') from error
            raise

    parameters = sorted(map(_parameter, [*options, _CONFIG]), key=lambda parameter: parameter.kind)
    call.__name__, call.__doc__ = action.__name__, action.__doc__
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return call


def _parameter(option: Option) -> inspect.Parameter:
    """None is required of the command line, since the config file may give it."""
    help, default = spell(option.help, as_flag), option.default
    if default is REQUIRED:
        help, default = f"{help} Required.", None
    annotation = option.kind.flag_type | None if default is None else option.kind.flag_type
    if option.name == _FILE:
        kind, look = inspect.Parameter.POSITIONAL_ONLY, Parameter(help=help, allow_leading_hyphen=True)
        return inspect.Parameter(option.name, kind, default=default, annotation=Annotated[annotation, look])
    metavar = "PATH" if option.kind is kinds.PATH else None
    look = Parameter(help=help, group=_GROUPS[option.topic], metavar=metavar, show_default=bool(default))
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[annotation, look]
    )


def _check(arguments: Arguments, options: Sequence[Option], verb: str, config: str | None) -> None:
    for option in options:
        value = arguments.get(option.name)
        if option.name == _FILE and option.default is REQUIRED and value is None:
            raise InputError(f"Name the file to read, as in: welfair {verb} people.csv. See --help.")
        if option.name == _FILE and verb != "model" and str(value).lower().endswith(".toml"):
            raise InputError(f'"{value}" is no table. If it holds the flags, put --config before it.')
        if config and value and option.kind is kinds.PATH and _same_file(value, config):
            raise InputError(f'"{value}" is the config file. Give another name for its {option.name}.')


def _same_file(one: str, other: str) -> bool:
    return located(one).resolve() == located(other).resolve()
