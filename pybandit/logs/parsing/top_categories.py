"""Find a column's most frequent categories in bounded memory, whatever its cardinality."""

from collections.abc import Callable, Iterable

import polars as pl

from pybandit.logs.parsing.label_parser import DictionaryArray, fold_case

# A column over `max_categories` keeps only categories with a frequency above 1 / SUMMARY_SIZE.
SUMMARY_SIZE = 100_000


def count_categories(
    iter_chunks: Callable[[], Iterable[DictionaryArray]], row_count: int, max_categories: int
) -> tuple[pl.DataFrame, bool]:
    """Return the labels that may get a feature, by descending count, and whether to pool others.

    A Misra-Gries summary finds a superset of the frequent labels, and a second pass counts those
    exactly. So the result depends only on the counts, and not on the block boundaries.
    """
    is_frequent = pl.col("count") > max(1, row_count // SUMMARY_SIZE)
    counts, is_exact = _summarize_counts(map(_count_labels, iter_chunks()))
    if not is_exact:
        candidates = counts.select("label")
        parts = (_count_labels(chunk).join(candidates, "label", "semi") for chunk in iter_chunks())
        counts = _summarize_counts(parts)[0].filter(is_frequent)
    counts = _rank(counts)
    # Labels that differ only in case are one category, with its most frequent spelling.
    groups = counts.group_by(fold_case(counts["label"]).alias("folded"))
    counts = _rank(groups.agg(pl.first("label"), pl.sum("count")).drop("folded"))
    pooled = not is_exact or len(counts) > max_categories
    return counts.filter(is_frequent) if pooled else counts, pooled


def _rank(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.sort("count", "label", descending=[True, False])


def _count_labels(chunk: DictionaryArray) -> pl.DataFrame:
    return pl.DataFrame({"label": chunk.labels, "count": chunk.count_labels()})


def _summarize_counts(parts: Iterable[pl.DataFrame]) -> tuple[pl.DataFrame, bool]:
    """Return lower bounds on the counts of up to SUMMARY_SIZE labels, and whether all are exact."""
    pending: list[pl.DataFrame] = []
    is_exact, pending_rows = True, 0

    def merge_pending() -> pl.DataFrame:
        nonlocal is_exact
        counts = pl.concat(pending).group_by("label").agg(pl.col("count").sum())
        if len(counts) <= SUMMARY_SIZE:
            return counts
        is_exact = False
        decrement = counts["count"].top_k(SUMMARY_SIZE + 1).min()
        return counts.with_columns(pl.col("count") - decrement).filter(pl.col("count") > 0)

    for part in parts:
        pending.append(part)
        pending_rows += len(part)
        if pending_rows > 4 * SUMMARY_SIZE:
            pending = [merge_pending()]
            pending_rows = len(pending[0])
    return merge_pending(), is_exact
