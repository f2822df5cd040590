"""Read a Stata, SPSS or SAS file, with its value labels in place of their codes."""

import io

import polars as pl

from welfair._base.errors import InputError
from welfair._spec.parts import Reading
from welfair._table.formats.values import series
from welfair._table.source import Origin, unreadable

READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read(kind: str, content: bytes, origin: Origin, reading: Reading) -> pl.DataFrame:
    try:
        import pyreadstat
    except ImportError as error:
        raise InputError(
            f'"{origin.name}" is a Stata, SPSS or SAS file. To read it, run: pip install pyreadstat'
        ) from error
    try:
        reader = getattr(pyreadstat, READERS[kind])
        codes, about = reader(io.BytesIO(content), output_format="dict", encoding=reading.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise unreadable(origin.name, error) from error

    def column(name: str) -> pl.Series:
        labels = about.variable_value_labels.get(name, {})
        return series(name, [labels.get(code, code) for code in codes[name]])

    return pl.DataFrame({name: column(name) for name in codes})
