"""Detecting rows that two logs share."""

from pybandit.logs import count_overlapping_rows, read_log

from support.sample_logs import ROLES, make_frame


def test_overlap_is_detected_across_contexts_arms_and_orders():
    first, rest = read_log(make_frame(), **ROLES).split(0.5)
    other = read_log(make_frame(), **ROLES, context="c", top_arms=1)
    assert count_overlapping_rows(first.row_range, other.row_range) == 100
    reordered = read_log(make_frame(), **ROLES, order_by="t").split(0.5)[0]
    assert count_overlapping_rows(rest.row_range, reordered.row_range) == 100
