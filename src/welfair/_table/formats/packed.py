"""Take the one table out of a gzip or zip file, unless it would unpack to a size that no table does."""

import gzip
import io
import zipfile
from pathlib import PurePosixPath

from welfair._base.errors import InputError
from welfair._base.words import listing

_ALWAYS_UNPACKED = 200_000_000  # bytes
_MOST_GROWTH = 50  # times the packed size, where that is more
_CHUNK = 1 << 24  # bytes


def unpacked(name: str, content: bytes) -> tuple[str, bytes]:
    """The name and content of the file inside."""
    if name.lower().endswith(".gz"):
        chunks = io.BytesIO()
        with gzip.open(io.BytesIO(content)) as file:
            while chunks.write(file.read(_CHUNK)):
                _check_size(name, chunks.tell(), len(content))
        return name[: -len(".gz")], chunks.getvalue()
    archive = opened(name, content)
    files = [each for each in archive.namelist() if not each.endswith("/") and not _is_hidden(each)]
    if len(files) != 1:
        raise InputError(
            f'"{name}" holds {listing(files) or "no file"}, where it should hold one table. Unpack it, and name the '
            "file to read."
        )
    try:
        return files[0], archive.read(files[0])
    except RuntimeError as error:
        raise InputError(f'"{name}" has a password or a rare compression. Unpack it first.') from error


def opened(name: str, content: bytes) -> zipfile.ZipFile:
    """A zip archive, as a workbook is too."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    _check_size(name, sum(each.file_size for each in archive.infolist()), len(content))
    return archive


def _check_size(name: str, size: int, packed: int) -> None:
    if size > max(_ALWAYS_UNPACKED, _MOST_GROWTH * packed):
        raise InputError(
            f'"{name}" unpacks to over {_ALWAYS_UNPACKED // 10**6} MB and {_MOST_GROWTH} times its size, which is the '
            "limit. Save its table as plain CSV or as Parquet."
        )


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)
