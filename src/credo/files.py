"""Opening, decoding and atomically writing files, gzipped or not."""

import gzip
import os
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import BinaryIO, TypeAlias, cast

from charset_normalizer import CharsetMatch, from_bytes

from credo.errors import DataError, Error, TooLarge

Path: TypeAlias = str | os.PathLike[str]

MAX_TEXT_BYTES = 256 << 20
_OPEN_STREAM = re.compile(r"/dev/std(out|err)|/(dev|proc/self)/fd/\d+")
_HEAD_BYTES = 16 << 20
# Windows programs that declare Latin-1 or ASCII write Windows-1252, which needs no declaring.
_DECLARED_ENCODING = re.compile(
    rb"""(?i)\s{0,99}<\?xml[^>]{0,99}encoding\s?=\s?["'](?!iso-?8859-1["']|utf|us-ascii)([\w-]+)"""
)


def is_gzipped(path: Path) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def extension(path: Path) -> str:
    """The lower-case ending that names the format: ".bif" for "Alarm.BIF.gz"."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


@contextmanager
def reading(path: Path, failure: type[Error]) -> Iterator[BinaryIO]:
    try:
        with gzip.open(path) if is_gzipped(path) else open(path, "rb") as stream:
            yield cast(BinaryIO, stream)
    except (OSError, EOFError, zlib.error) as error:
        raise failure(f"{path}: cannot be read: {_reason(error)}.") from None


def _decoded(data: bytes, path: Path, failure: type[Error]) -> CharsetMatch:
    # The first of these that fits. A few accents are too little to rank by: "ñ" would become "ń".
    encodings = ["utf_8", "cp1252", "utf_16", "utf_32"]
    matches = from_bytes(data, cp_isolation=encodings, preemptive_behaviour=False)
    match = min(matches, key=lambda match: encodings.index(match.encoding), default=None)
    if match is None:
        raise failure(f"{path}: is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return match


def read_head(path: Path, failure: type[Error]) -> tuple[str, str]:
    """The start of a file that may be too large to hold, and the encoding for all of it."""
    with reading(path, failure) as stream:
        head = stream.read(_HEAD_BYTES)
        # End on a whole character, whatever the encoding.
        for _ in range(4096):
            if head and head[-1] > 127:
                head += stream.read(4)
    match = _decoded(head, path, failure)
    return str(match), "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def read_text(path: Path, failure: type[Error]) -> str:
    with reading(path, failure) as stream:
        data = stream.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise TooLarge(f"{path}: holds more than the limit of {MAX_TEXT_BYTES >> 20} MB of text.")
    if declared := _DECLARED_ENCODING.match(data):
        return _decoded_as(declared[1].decode(), data, path, failure)
    return str(_decoded(data, path, failure))


def _decoded_as(encoding: str, data: bytes, path: Path, failure: type[Error]) -> str:
    # An editor may save as UTF-8 and leave the declaration. Other text is hardly ever valid UTF-8.
    with suppress(UnicodeError):
        return data.decode()
    try:
        return data.decode(encoding)
    except (LookupError, UnicodeError):
        raise failure(f"{path}: cannot be read as {encoding}, which it declares.") from None


def protect_inputs(output: Path | None, *inputs: object) -> None:
    """Inputs that are not paths are passed over."""
    if not (output and os.path.isfile(output)):
        return
    for path in inputs:
        is_file = isinstance(path, str | os.PathLike) and os.path.exists(path)
        if is_file and os.path.samefile(output, cast(Path, path)):
            raise DataError(f"{output}: is also an input. Write the result to another file.")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes become the file only if the block ends well."""
    try:
        # A device or a pipe must not be replaced, nor the log that /dev/stdout leads to.
        is_special = os.path.exists(path) and (
            not os.path.isfile(path) or _OPEN_STREAM.fullmatch(os.path.abspath(path))
        )
        with (
            open(path, "ab") if is_special else _replacing(os.path.realpath(path)) as raw,
            gzip.GzipFile("", "wb", 6, raw, mtime=0)
            if is_gzipped(path)
            else nullcontext(raw) as out,
        ):
            yield cast(BinaryIO, out)
    except OSError as error:
        raise Error(f"{path}: cannot be written: {_reason(error)}.") from None


@contextmanager
def _replacing(path: str) -> Iterator[BinaryIO]:
    if os.path.exists(path) and not os.access(path, os.W_OK):  # Renaming would ignore that.
        raise PermissionError("it is read-only")
    draft = os.path.join(os.path.dirname(path), f".credo-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


@contextmanager
def storing(what: str) -> Iterator[None]:
    """Around work on a temporary file, which may lie on another disk than the user thinks."""
    try:
        yield
    except OSError as error:
        raise Error(
            f"Cannot store {what} in a temporary file: {_reason(error)}. "
            "Make room, or name another folder in TMPDIR."
        ) from None


def _reason(error: Exception) -> str:
    reason = getattr(error, "strerror", None) or str(error)
    return reason[:1].lower() + reason[1:]
