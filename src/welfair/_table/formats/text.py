"""From bytes to text, and from JSON text to a table."""

import codecs
import re
from typing import NamedTuple

import polars as pl
import webencodings

from welfair._base.errors import InputError
from welfair._base.mentions import arg
from welfair._table.source import Origin


class Text(NamedTuple):
    content: bytes  # in UTF-8, as Polars needs it
    is_marked: (
        bool  # it had a byte-order mark or another encoding, so a spreadsheet needs a mark on the output
    )


def decoded(content: bytes, origin: Origin, encoding: str | None) -> Text:
    try:
        named = webencodings.Encoding("named", codecs.lookup(encoding or "utf-8"))
        text, found = webencodings.decode(content, named, errors="strict")
    except UnicodeError as error:
        raise not_text(origin, encoding) from error
    except (LookupError, ValueError) as error:
        raise InputError(
            f'Unknown encoding "{encoding}". Try utf-8, cp1252 or utf-16.', "encoding"
        ) from error
    is_marked = found is not named or named.codec_info.name != "utf-8"
    del content
    return Text(text.encode(errors="replace"), is_marked)


def not_text(origin: Origin, encoding: str | None) -> InputError:
    return InputError(
        f'"{origin.name}" is not {encoding or "UTF-8"} text. Name its encoding, such as {arg("encoding", "cp1252")} '
        f"or {arg('encoding', 'utf-16-le')}, or save it as CSV in UTF-8."
    )


def json_records(content: bytes, origin: Origin) -> pl.DataFrame:
    """Keys and types come from every record, so that no late column is lost."""
    read = pl.read_json if re.match(rb"\s*\[", content) else pl.read_ndjson
    try:
        return read(content, infer_schema_length=None)
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise InputError(
            f'Cannot read "{origin.name}" as JSON. Give an array of objects, or one object on each line, with no '
            "comment or trailing comma, and null in place of NaN."
        ) from error
