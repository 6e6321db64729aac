"""Pooling the infrequent categories."""

from collections import Counter

import numpy as np
import pytest

from pybandit.logs.parsing import top_categories

from support.sample_logs import get_contents, read_context_column


def test_rare_categories_are_pooled_into_one_feature():
    log = read_context_column(["a", "b", "c", "A"], max_categories=2)
    assert log.feature_names == ("intercept", "c=A", "c=(other)")
    assert get_contents(log)["contexts"] == [[1, 1, 0], [1, 0, 1], [1, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize("block_rows", [130, 5000])
def test_top_categories_match_exact_counts(block_rows, use_small_blocks, monkeypatch):
    use_small_blocks(block_rows)
    monkeypatch.setattr(top_categories, "SUMMARY_SIZE", 60)
    cells = [f"id{value}" for value in np.random.default_rng(0).zipf(1.2, 3000)]
    cells += ["late"] * 60
    ranked = sorted(Counter(cells).items(), key=lambda pair: (-pair[1], pair[0]))
    for max_categories in (3, 50):
        kept = sorted(label for label, count in ranked[:max_categories] if count > len(cells) / 60)
        names = read_context_column(cells, max_categories=max_categories).feature_names
        assert names == ("intercept", *(f"c={label}" for label in kept), "c=(other)")
    assert "c=late" in names


@pytest.mark.parametrize("id_count", [0, 300])
@pytest.mark.parametrize("categorical", [(), "c"])
def test_case_and_padding_do_not_distinguish_categories(categorical, id_count):
    cells = ["HUẾ", "Huế", " huế ", "Huế", "STRASSE", "Straße", "Straße"]
    ids = [f"Id{number}" for number in range(id_count)]
    log = read_context_column(cells + ids, categorical=categorical, max_categories=2)
    assert log.feature_names[1:3] == ("c=Huế", "c=Straße")
    assert next(log.iter_chunks()).indices[:7, 1].tolist() == [1, 1, 1, 1, 2, 2, 2]
