import gzip

import pytest

from pybandit.logs.formats import source, table
from pybandit.logs.storage import external_sort, spool


@pytest.fixture
def write_file(tmp_path):
    """A function that writes text or bytes to a file, gzipped if `name` ends in .gz."""

    def write_file(content, name="log.csv"):
        raw = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.write_bytes(gzip.compress(raw) if name.endswith(".gz") else raw)
        return path

    return write_file


@pytest.fixture
def use_small_blocks(monkeypatch):
    """A function that makes a small file use many blocks, several sorted runs and a disk spool."""

    def use_small_blocks(block_rows=3):
        monkeypatch.setattr(source, "HEAD_BYTES", 200)
        monkeypatch.setattr(table, "BLOCK_ROWS", block_rows)
        monkeypatch.setattr(spool, "MEMORY_BYTES", 64)
        monkeypatch.setattr(external_sort, "RUN_BYTES", 100 * block_rows)

    return use_small_blocks
