"""Every format gives the same log, and an unreadable source gives a precise error."""

import gzip
import json
import unicodedata

import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log
from pybandit.logs.formats import readers
from pybandit.logs.formats.table import Block, Table

from support.sample_logs import (
    CLEAN_CONTENTS,
    CLEAN_CSV,
    CLEAN_FRAME,
    CLEAN_JSON_LINES,
    CLEAN_ROLES,
    CSV_BODY,
    CSV_HEADER,
    get_contents,
)

EUROPEAN_CSV = CLEAN_CSV.replace(",", ";").replace(".", ",")
VARIANTS = {
    "clean": CLEAN_CSV,
    "semicolons and decimal commas": EUROPEAN_CSV,
    "semicolons and points": CLEAN_CSV.replace(",", ";"),
    "thousands": EUROPEAN_CSV.replace("1234,5", "1.234,5"),
    "quoted thousands": CLEAN_CSV.replace("1234.5", '"1,234.5"'),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN_CSV.replace(";", "\t"),
    "pipes": CLEAN_CSV.replace(",", "|"),
    "spaces": CLEAN_CSV.replace("São Paulo", '"São Paulo"').replace(",", "   "),
    "byte-order mark": "\ufeff" + CLEAN_CSV,
    "CRLF": CLEAN_CSV.replace("\n", "\r\n"),
    "CR": CLEAN_CSV.replace("\n", "\r"),
    "no last newline": CLEAN_CSV.strip(),
    "header case and padding": " Item ,CLICK, P,Age ,  city\n" + CSV_BODY,
    "commented header": "# " + CLEAN_CSV,
    "padded cells": CLEAN_CSV.replace(",", " , "),
    "title": 'Clicks by item, 12" screens\nage: all,,,,\n\n' + CLEAN_CSV,
    "title that names the columns": "By item and age and city the click and p\n" + CLEAN_CSV,
    "empty rows": CLEAN_CSV.replace("\ntea", "\n\n,,,,\n          \ntea") + "\n\n",
    "decomposed accents": unicodedata.normalize("NFD", CLEAN_CSV),
    "no-break space": CLEAN_CSV.replace(" ", "\xa0"),
    "true and false": CLEAN_CSV.replace(",1,", ",true,").replace(",0,", ",FALSE,"),
    "all quoted": CLEAN_FRAME.write_csv(quote_style="always", line_terminator="\r\n"),
    "doubled CR": CLEAN_FRAME.write_csv(quote_style="always", line_terminator="\r\r\n"),
    "padded quotes": CLEAN_FRAME.write_csv(quote_style="always").replace(",", ", "),
    "trailing separators": CSV_HEADER + "\n" + CSV_BODY.replace("\n", ",\n"),
    "stray quotes": CLEAN_CSV.replace("\n", ',12" pizza\n'),
    "newlines in quotes": CLEAN_CSV.replace("\n", ',"a\n\n""b"",c"\n'),
    "JSON Lines": CLEAN_JSON_LINES,
    "irregular JSON Lines": "\ufeff\r\n" + CLEAN_JSON_LINES.replace("}\n", ',"other":NaN}\r\n\r\n'),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_text_variant_equals_clean_log(variant, write_file):
    log = read_log(write_file(VARIANTS[variant]), **CLEAN_ROLES)
    assert get_contents(log) == CLEAN_CONTENTS
    assert log.row_range == read_log(CLEAN_FRAME, **CLEAN_ROLES).row_range
    gzipped = read_log(write_file(VARIANTS[variant], "log.gz"), **CLEAN_ROLES)
    assert get_contents(gzipped) == CLEAN_CONTENTS


def test_parquet_and_frames_equal_clean_log(tmp_path, use_small_blocks):
    pandas = pytest.importorskip("pandas")
    use_small_blocks()
    CLEAN_FRAME.write_parquet(tmp_path / "log[1].parquet")
    as_pandas = pandas.DataFrame(CLEAN_FRAME.to_dict(as_series=False))
    nullable = as_pandas.convert_dtypes().astype({"city": "category"})
    for source in (
        tmp_path / "log[1].parquet",
        CLEAN_FRAME,
        CLEAN_FRAME.lazy(),
        as_pandas,
        nullable,
    ):
        assert get_contents(read_log(source, **CLEAN_ROLES)) == CLEAN_CONTENTS


def test_blank_rows_are_skipped_and_counted(write_file):
    log = read_log(write_file(VARIANTS["empty rows"]), **CLEAN_ROLES)
    assert (len(log), log.blank_rows) == (4, 8)
    assert "8 blank rows" in repr(log)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (gzip.compress(b"\n\n"), "is empty"),
        (CSV_HEADER + "\n\n", "no rows of data"),
        (CLEAN_CSV.encode("utf-16"), "UTF-8"),
        (b"PAR1 and no more", "cannot read"),
        (CLEAN_CSV.replace("click", "clicks"), "unknown column 'click'. Did you mean 'clicks'"),
        (CLEAN_CSV.replace("\n", ",age\n"), "2 columns named 'age'"),
        ("1 2 3\n4 5 6\n", "no header: pass its columns by position"),
        (CLEAN_JSON_LINES + '{"item": \n', "row 5: the line is not one complete JSON object"),
        (
            CLEAN_JSON_LINES + '\n{"item":"tea","click":NaN}',
            "row 6, column 'click': the reward is missing",
        ),
        (json.dumps(CLEAN_FRAME.to_dicts()), "row 1: the line is not one complete JSON object"),
    ],
    ids=range(11),
)
def test_malformed_file_raises_input_error(content, message, write_file):
    with pytest.raises(InputError, match=message):
        read_log(write_file(content), **CLEAN_ROLES)


def test_missing_file_or_unsupported_type_raises_input_error(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.csv"):
        read_log(tmp_path / "absent.csv", **CLEAN_ROLES)
    with pytest.raises(InputError, match="not list"):
        read_log([1], **CLEAN_ROLES)


def test_reader_added_to_list_reads_its_format_and_skips_others(write_file, monkeypatch):
    def open_arrow(source):
        if not source.file.peek(6).startswith(b"ARROW1"):
            return None
        frame = pl.read_ipc(source.file.read())

        def iter_tasks(positions):
            yield lambda: Block(frame[:, positions], len(frame), len(frame))

        return Table(source.name, frame.columns, iter_tasks, len(frame))

    monkeypatch.setattr(readers, "READERS", [open_arrow, *readers.READERS])
    for content in (CLEAN_FRAME.write_ipc(None).getvalue(), CLEAN_CSV):
        assert get_contents(read_log(write_file(content), **CLEAN_ROLES)) == CLEAN_CONTENTS


@pytest.mark.parametrize("name", ["^c.*$", "*"])
@pytest.mark.parametrize("role", ["action", "reward", "propensity"])
def test_column_name_is_not_a_regex(role, name, write_file):
    frame = pl.DataFrame(
        {name if c.name == CLEAN_ROLES[role] else c.name: c.to_list() for c in CLEAN_FRAME}
    )
    frame.write_parquet(parquet := write_file("", "log.parquet"))
    texts = write_file(frame.write_csv()), write_file(frame.write_ndjson(), "log.jsonl")
    for source in (frame, parquet, *texts):
        assert get_contents(read_log(source, **CLEAN_ROLES | {role: name})) == CLEAN_CONTENTS
