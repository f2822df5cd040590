"""Groups from a TOML file. Their values are checked by the population."""

from dataclasses import MISSING, fields
from typing import Any

from welfair._base.errors import InputError
from welfair._base.files import FilePath, read_toml
from welfair._base.words import listing, suggestion
from welfair._paper.model.group import Group

_LAYOUT = "Give each group a [groups.NAME] table with its share, baseline and benefit."


def read_groups(path: FilePath) -> dict[str, Group]:
    content = read_toml(path, _LAYOUT)
    for key in content:
        if key != "groups":
            raise InputError(f'"{path}" has the unknown key "{key}".{suggestion(key, ["groups"])} {_LAYOUT}')
    tables = content.get("groups")
    if not (isinstance(tables, dict) and tables):
        raise InputError(f'"{path}" has no named groups. {_LAYOUT}')
    return {name: _group(name, table) for name, table in tables.items()}


def _group(name: str, table: Any) -> Group:
    if not isinstance(table, dict):
        raise InputError(f'Group "{name}" is not a table. {_LAYOUT}')
    keys = [field.name for field in fields(Group)]
    for key in table:
        if key not in keys:
            raise InputError(
                f'Group "{name}": unknown key "{key}".{suggestion(key, keys)} The keys are {listing(keys)}.'
            )
    for field in fields(Group):
        if field.default is MISSING and field.name not in table:
            raise InputError(f'Group "{name}": {field.name} is missing. {_LAYOUT}')
    return Group(**table)
