"""Parsing and normalizing labels."""

import pytest

from support.sample_logs import read_context_column


@pytest.mark.parametrize("id_count", [0, 300, 70_000])
def test_category_normalization_is_independent_of_label_count(id_count):
    unnormalized = [" 3", "3.0", "3,00", "TRUE", "true", "1,5", "1.5", "e\u0301", "\xe9\u200b"]
    log = read_context_column(
        [*unnormalized, *(f"id{n}" for n in range(id_count))], categorical="c"
    )
    actual = [
        log.feature_names[index]
        for index in next(log.iter_chunks()).indices[: len(unnormalized), 1]
    ]
    assert actual == 3 * ["c=3"] + 2 * ["c=true"] + 2 * ["c=1.5"] + 2 * ["c=\xe9"]
