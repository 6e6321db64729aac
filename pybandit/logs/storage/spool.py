"""Append-only storage: in memory up to MEMORY_BYTES, then in a private temporary file."""

import mmap
import tempfile
import weakref
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pybandit.core.limits import check_memory
from pybandit.errors import InputError

MEMORY_BYTES = 2**24


class Spool:
    """Bytes that one thread appends, and that any thread or forked process can then read."""

    def __init__(self, content: bytes = b"") -> None:
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self.size = 0
        self.append(content)

    def append(self, content: bytes) -> None:
        self.size += len(content)
        if self.size <= MEMORY_BYTES:
            self._memory += content
            return
        try:
            if self._file is None:
                # The OS deletes this file when it is closed, even if the process is killed.
                self._file = tempfile.TemporaryFile(prefix="pybandit-")  # noqa: SIM115
                weakref.finalize(self, self._file.close)
                self._file.write(self._memory)
                self._memory.clear()
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            cause = f"cannot write the log's rows to the temporary directory ({error.strerror})"
            raise InputError(f"{cause}: set TMPDIR to a directory with more free space") from None

    def read(self, start: int, stop: int) -> bytes:
        if self._file is None or start == stop:
            return bytes(self._memory[start:stop])
        # A short-lived mapping shares no file position, and leaves no pages resident.
        offset, descriptor = start - start % mmap.ALLOCATIONGRANULARITY, self._file.fileno()
        with mmap.mmap(descriptor, stop - offset, offset=offset, access=mmap.ACCESS_READ) as view:
            return view[start - offset :]

    def __reduce__(self) -> tuple[Any, ...]:
        check_memory(2 * self.size, "a pickled log", "call read_log in each process")
        return Spool, (self.read(0, self.size),)


class RecordArray:
    """A spooled array of fixed-size records."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self._spool = Spool()

    def __len__(self) -> int:
        return self._spool.size // self.dtype.itemsize

    def append(self, records: NDArray[Any]) -> None:
        self._spool.append(records.tobytes())

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        start, stop, _ = rows.indices(len(self))
        itemsize = self.dtype.itemsize
        return np.frombuffer(self._spool.read(start * itemsize, stop * itemsize), self.dtype)
