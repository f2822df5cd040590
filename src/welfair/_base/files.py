"""Read a small TOML file, and write any file whole or not at all."""

import errno
import mimetypes
import os
import secrets
import shutil
import stat
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from welfair._base.errors import InputError

FilePath = str | os.PathLike[str]


def located(path: FilePath) -> Path:
    """With ~ as the user's home. `Path.expanduser` would raise for a name such as ~draft.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_toml(path: FilePath, remedy: str) -> dict[str, Any]:
    """`remedy` says how the file should be laid out."""
    try:
        return tomllib.loads(located(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f'Cannot read "{path}": {error.strerror}. Check the name and the folder.') from error
    except UnicodeError as error:
        raise InputError(f'"{path}" is not TOML, which is UTF-8 text. Save it as UTF-8.') from error
    except (ValueError, RecursionError) as error:
        raise InputError(f'"{path}" is not TOML: {error}. {remedy}') from error


def check_target(path: FilePath, source: Path | None = None) -> Path:
    """Refuse, before any work is done, an output that cannot be written or would replace the input."""
    target = located(path).resolve()
    inputs = [source.resolve()] if source and source.exists() else []
    is_input = any(each in target.parents or (target.exists() and target.samefile(each)) for each in inputs)
    if is_input or _is_standard_input(target):
        raise InputError(f'"{path}" is the input, or inside it. Choose another name for the output.')
    if not target.parent.is_dir():
        raise InputError(f'Cannot write "{path}": its folder does not exist. Create the folder first.')
    if target.exists() and not target.is_file():
        raise InputError(f'Cannot write "{path}": it is not an ordinary file. Give a file name.')
    if target.exists() and not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
        raise InputError(f'"{path}" is read-only. Choose another name, or allow writing to it.')
    return target


def _is_standard_input(target: Path) -> bool:
    with suppress(OSError):
        return target.is_file() and os.path.samestat(os.fstat(0), target.stat())
    return False


def check_page(path: FilePath, source: Path | None = None) -> None:
    check_target(path, source)
    if mimetypes.guess_type(os.fspath(path))[0] not in (None, "text/html"):
        raise InputError(
            f'The report is a web page, so name it .html, not "{path}". For a PDF, print the page.'
        )


@contextmanager
def replacing(path: FilePath, source: Path | None = None) -> Iterator[Path]:
    """Yield a scratch file, which takes the place of `path` only once it is complete and on disk.

    It lies beside its target, and so has the permissions that the folder gives.
    """
    target = check_target(path, source)
    draft = target.with_name(f".welfair-{secrets.token_hex(8)}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        remedy = "Free some space or choose another folder."
        if error.errno in (errno.EACCES, errno.EPERM, errno.EBUSY, errno.EROFS):
            remedy = (
                "If it is open in another program, such as Excel, close it. Otherwise choose another folder."
            )
        raise InputError(
            f'Cannot write "{path}": {error.strerror or error}. Any earlier file of that name is unchanged. {remedy}'
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
