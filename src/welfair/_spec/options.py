"""A spec is a frozen dataclass whose fields are options: each has a kind, a default and its help.

The flags, the keys of a config file, the verbs' documentation and the command to run a job again all come from
these fields.
"""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from enum import Enum
from functools import cache
from typing import Any, NamedTuple, Self

from welfair._base.errors import InputError, concerning
from welfair._base.mentions import arg, as_flag
from welfair._base.words import as_text

REQUIRED: Any = MISSING
_COMMAND_WIDTH = 77  # leaves room, in 80 columns, for the mark that continues a line


class Topic(Enum):
    """The headings under which options are listed, in order."""

    MAIN = "The job"
    WELFARE = "Utilities, which have no default, and welfare"
    ROWS = "Rows and groups"
    READING = "Reading the file"
    OUTPUT = "Output"


class Kind(NamedTuple):
    title: str  # what a caller in Python may give
    flag_type: Any  # what the command line parses
    check: Callable[[str, Any], Any]  # from an option's name and what was given, to its one form


class Option(NamedTuple):
    name: str
    kind: Kind
    help: str
    default: Any
    topic: Topic


def option(kind: Kind, help: str, default: Any = None, topic: Topic = Topic.MAIN) -> Any:
    """Declare a field of a spec. `help` names other options through `arg`."""
    return field(default=default, metadata={"kind": kind, "help": help, "topic": topic})


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A subclass that checks options against each other extends `__post_init__`."""

    def __post_init__(self) -> None:
        for each in self.options():
            given = getattr(self, each.name)
            if given is None and each.default is REQUIRED:
                raise InputError(f"{arg(each.name)} is required. {each.help}")
            with concerning(each.name):
                checked = each.default if given is None else each.kind.check(each.name, given)
            object.__setattr__(self, each.name, checked)

    @classmethod
    @cache
    def options(cls) -> tuple[Option, ...]:
        declared = [Option(each.name, default=each.default, **each.metadata) for each in fields(cls)]
        return tuple(each for topic in Topic for each in declared if each.topic is topic)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From those of the arguments that are its own. One that is absent or None has its default."""
        return cls(**{each.name: given.get(each.name) for each in cls.options()})

    def flags(self) -> tuple[str, ...]:
        """What differs from the defaults, as it is typed in a shell."""
        words: list[str] = []
        for each in self.options():
            value = getattr(self, each.name)
            if value != each.default:
                if isinstance(value, tuple) and each.kind.flag_type is str:  # one flag takes them all
                    value = ",".join(map(as_text, value))
                words += [_flag(each.name, one) for one in (value if isinstance(value, tuple) else [value])]
        return tuple(words)


def _flag(name: str, value: Any) -> str:
    flag = as_flag(name, "")
    if value is True:
        return flag
    text = "YOUR_FUNCTION" if callable(value) else as_text(value)
    joint = "=" if text.startswith("-") else " "
    return f"{flag}{joint}{shlex.quote(text)}"


def command(verb: str, file: str, flags: tuple[str, ...]) -> str:
    """A command line, in lines that a shell will join."""
    lines = [f"welfair {verb} {shlex.quote(file)}"]
    for flag in flags:
        if len(lines[-1]) + len(flag) > _COMMAND_WIDTH:
            lines.append(" ")
        lines[-1] += f" {flag}"
    return " \\\n".join(lines)
