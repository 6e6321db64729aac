"""Reading text in blocks."""

import gzip

import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log
from pybandit.logs.formats import source

from support.sample_logs import CLEAN_CSV, CLEAN_ROLES, CSV_BODY


def test_truncated_or_corrupt_gzip_raises_input_error(write_file):
    truncated = gzip.compress(CLEAN_CSV.encode()) + gzip.compress(b"tea,1,0.5,1,Hue\n", 0)[:20]
    with pytest.raises(InputError, match="row 6: the gzip file is truncated"):
        read_log(write_file(truncated), **CLEAN_ROLES)
    wrong_checksum = gzip.compress(CLEAN_CSV.encode())[:-8] + bytes(8)
    with pytest.raises(InputError, match="the gzip file is corrupt"):
        read_log(write_file(wrong_checksum), **CLEAN_ROLES)


def test_row_over_size_limit_raises_input_error(write_file, use_small_blocks, monkeypatch):
    use_small_blocks()
    monkeypatch.setattr(source, "MAX_ROW_BYTES", 1000)
    with pytest.raises(InputError, match="row 6: longer than the limit"):
        read_log(write_file(CLEAN_CSV + '"' + CSV_BODY * 100), **CLEAN_ROLES)
