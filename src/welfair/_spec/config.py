"""A config file: a command's options as the keys of a TOML file."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from welfair._base.errors import InputError
from welfair._base.files import FilePath, located, read_toml
from welfair._base.mentions import as_flag
from welfair._base.words import listing
from welfair._spec import kinds
from welfair._spec.options import Option, Spec
from welfair._spec.verbs import AuditSpec, SelectSpec, SweepSpec

_VERBS: dict[str, type[Spec]] = {"audit": AuditSpec, "select": SelectSpec, "sweep": SweepSpec}
FORMAT = 1  # what a file without the key `format` has
_LAYOUT = (
    'Write one line for each flag, such as group = "sex" or ll144 = true, with text in straight quotes and '
    "paths with forward slashes."
)
_CLOSE_ENOUGH = 0.4  # difflib's likeness. It is low, since a wrong guess costs little here


def read_config(path: FilePath, verb: str, options: Sequence[Option]) -> dict[str, Any]:
    """The arguments that the file gives, each checked, with its paths taken from the file's own folder."""
    content = read_toml(path, _LAYOUT)
    version = content.pop("format", FORMAT)
    if version != FORMAT or isinstance(version, bool):
        raise InputError(
            f'"{path}" has format = {version!r}, and this version of welfair reads format {FORMAT}. '
            "Upgrade welfair, or correct that line."
        )
    by_name = {option.name: option for option in options}
    arguments: dict[str, Any] = {}
    for key, value in content.items():
        name = key.strip().lower().removeprefix("--").replace("-", "_")
        if name not in by_name:
            raise _unknown(path, verb, key, value, list(by_name))
        if name in arguments:
            raise InputError(f'"{path}" gives "{key}" twice, under two spellings. Remove one.')
        arguments[name] = _checked(path, by_name[name], value)
    return arguments


def _checked(path: FilePath, option: Option, value: Any) -> Any:
    try:
        option.kind.check(option.name, value)
    except InputError as error:
        raise InputError(f'In "{path}": {error.spelled(_as_key)}', option.name) from error
    if option.kind is kinds.PATH and value != "-":
        return str(located(path).parent / located(value))
    return value


def _as_key(name: str, value: str) -> str:
    key = as_flag(name, "").removeprefix("--")
    return f"{key} = {value}" if value else key


def _unknown(path: FilePath, verb: str, key: str, value: Any, names: Sequence[str]) -> InputError:
    fault = f'"{path}" has the key "{key}", which welfair {verb} does not take.'
    keys = [_as_key(name, "") for name in names]
    if isinstance(value, dict) and value.keys() & {*names, *keys}:
        return InputError(f"{fault} Remove the line [{key}], and leave its keys at the top level.")
    others = [
        name for name, spec in _VERBS.items() if key in (_as_key(each.name, "") for each in spec.options())
    ]
    if others:
        return InputError(f"{fault} It is for {' and '.join(others)}, and each command needs its own file.")
    nearest = get_close_matches(key.lower(), keys, n=1, cutoff=_CLOSE_ENOUGH)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    return InputError(f"{fault}{hint} The keys are {listing(keys, len(keys))}.")
