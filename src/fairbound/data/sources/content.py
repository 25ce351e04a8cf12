"""A file's content: out of its archive, and as text."""

import lzma
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from charset_normalizer import CharsetMatch, from_bytes

from fairbound.data.options import Options
from fairbound.errors import InputError, listed

COMPRESSIONS = {
    **dict.fromkeys((".gz", ".gzip"), "gzip"),
    **{".bz2": "bz2", ".zst": "zstd", ".xz": "xz", ".zip": "zip"},
}
# What a damaged or unreadable file raises.
FAULTS = (OSError, EOFError, pa.ArrowException, lzma.LZMAError, zipfile.BadZipFile, zlib.error)

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """The file's bytes, decompressed, or the first `most` of them."""
    with _opened(path) as stream:
        return bytes(stream.read(most))


def _opened(path: Path) -> Any:
    match COMPRESSIONS.get(path.suffix.lower()):
        case None:
            return path.open("rb")
        case "xz":
            return lzma.open(path)
        case "zip":
            return _only_member(path)
        case compression:
            return pa.input_stream(str(path), compression)


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX/" not in n]
        if len(names) != 1:
            raise InputError(f"{path.name} holds {listed(names) or 'no file'}. Unpack it first.")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # It has a password, or a method that Python lacks.
            raise InputError(f"Unpack {path.name} first: {error}.") from error


def decoded(content: bytes, options: Options) -> CharsetMatch | None:
    """The text and its encoding, or None if the bytes are not text."""
    # A byte-order mark is always dropped, so the library has no "utf-8-sig".
    named = options.encoding and options.encoding.lower().replace("_", "-").removesuffix("-sig")
    # Tables are not prose, so no share of odd characters may rule an encoding out.
    encodings = [named] if named else _ENCODINGS
    return from_bytes(content, cp_isolation=encodings, threshold=float("inf")).best()


def read_text(path: Path, options: Options) -> str:
    """A file's bytes as text."""
    text = decoded(read_bytes(path), options)
    if text is None:
        tried = options.encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(f"{path.name} is not text in {tried}. Name its `encoding` (--encoding).")
    return str(text)
