"""The container of every saved file: a zip of JSON and raw arrays. See docs/formats.md."""

import hashlib
import json
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pybandit.errors import InputError
from pybandit.serialization.migrations import FORMAT_VERSION, migrate_record, validate_version
from pybandit.serialization.migrations import Arrays as Arrays

FilePath = str | os.PathLike[str]
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_MALFORMED_DATA_ERRORS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_DTYPE_BY_KIND = {"b": "|b1", "i": "<i8", "u": "<u8", "f": "<f8"}
_CHUNK_BYTES = 2**18


@contextmanager
def open_atomic(path: FilePath) -> Iterator[IO[bytes]]:
    """Open `path` for writing, so that a crash leaves the old file or the complete new one."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the directory {target.parent} does not exist")
    temporary = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_archive(path: FilePath, kind: str, record: Mapping[str, Any], arrays: Arrays) -> None:
    """Write a JSON-ready record and numeric arrays atomically, without copying the arrays."""
    dtypes = {key: np.dtype(_DTYPE_BY_KIND[array.dtype.kind]) for key, array in arrays.items()}
    contents = {
        "format": "pybandit",
        "version": FORMAT_VERSION,
        "kind": kind,
        "record": record,
        "arrays": {key: {"type": dtypes[key].str, "shape": a.shape} for key, a in arrays.items()},
    }
    checksum = hashlib.sha256(text := json.dumps(contents, indent=1).encode())
    with open_atomic(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("contents.json"), text)
        for index, (key, array) in enumerate(arrays.items()):
            info = zipfile.ZipInfo(f"arrays/{index}")
            info.file_size = array.size * dtypes[key].itemsize  # selects ZIP64 for a large member
            with archive.open(info, "w") as member:
                for chunk in _iter_chunks(array, dtypes[key]):
                    checksum.update(chunk)
                    member.write(chunk)
        archive.writestr(zipfile.ZipInfo("sha256"), checksum.hexdigest())


def _iter_chunks(array: NDArray[Any], dtype: np.dtype[Any]) -> Iterator[bytes]:
    """Yield the row-major bytes of an array of any memory layout, as `dtype`."""
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    size = _CHUNK_BYTES // dtype.itemsize
    chunks: Any = np.nditer(array, flags, op_dtypes=[dtype], order="C", buffersize=size)
    for chunk in chunks:
        yield chunk.tobytes()


def read_archive(path: FilePath, kind: str) -> tuple[dict[str, Any], Arrays]:
    """Return the record and the arrays of a saved `kind`, in the current format version."""
    with Path(path).open("rb") as file:
        try:
            contents, arrays = _read_verified(file)
            if contents["kind"] != kind:
                raise InputError(f"it holds a saved {contents['kind']}, not a saved {kind}")
            record = migrate_record(kind, contents["version"], dict(contents["record"]), arrays)
            return record, arrays
        except InputError as error:
            raise InputError(f"cannot open {path}: {error}") from None
        except (*_ZIP_ERRORS, *_MALFORMED_DATA_ERRORS) as error:
            cause = f"it is truncated, corrupt or not a pybandit file ({error})"
            raise InputError(f"cannot open {path}: {cause}") from None


def _read_verified(file: IO[bytes]) -> tuple[dict[str, Any], Arrays]:
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > os.fstat(file.fileno()).st_size:
        raise InputError("it was modified after it was saved: its members are compressed")
    text = archive.read("contents.json")
    contents = json.loads(text)
    validate_version(contents["version"])
    buffers = [_read_member(archive, f"arrays/{i}") for i in range(len(contents["arrays"]))]
    checksum = hashlib.sha256(text)
    for buffer in buffers:
        checksum.update(buffer.data)
    if archive.read("sha256") != checksum.hexdigest().encode():
        raise InputError("it was modified after it was saved: its checksum does not match")
    return contents, {
        name: buffer.view(_DTYPE_BY_KIND[spec["type"][1:2]]).reshape(spec["shape"])
        for (name, spec), buffer in zip(contents["arrays"].items(), buffers, strict=True)
    }


def _read_member(archive: zipfile.ZipFile, name: str) -> NDArray[np.uint8]:
    """Read a member by chunks into a writable array, which `ZipFile.read` would take a copy for."""
    buffer = np.empty(archive.getinfo(name).file_size, np.uint8)
    with archive.open(name) as member:
        for start in range(0, len(buffer), _CHUNK_BYTES):
            buffer.data[start : start + _CHUNK_BYTES] = member.read(_CHUNK_BYTES)
    return buffer
