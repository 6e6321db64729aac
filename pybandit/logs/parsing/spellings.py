"""The spellings of a label: variants in case, and markers of a missing value.

`Log` and `Encoding` import this module, so it must not import Polars.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from pybandit.core.labels import MISSING, normalize_text

# What databases, spreadsheets, R, pandas and JavaScript write for a missing value.
_MARKERS = r"null (null) \N na n/a #n/a <na> nan none nil undefined"
MISSING_MARKERS = frozenset([MISSING, *_MARKERS.casefold().split()])


def is_missing_marker(label: object) -> bool:
    return isinstance(label, str) and normalize_text(label).casefold() in MISSING_MARKERS


def describe_missing_action(label: object) -> str:
    return f"{label!r} marks a missing value, and is not an arm. If it is one, list it in arms="


def group_spellings(labels: Iterable[str]) -> dict[str, list[str]]:
    """Group labels, in their order, by their case-folded text."""
    groups = defaultdict(list)
    for label in labels:
        groups[label.casefold()].append(label)
    return dict(groups)


def find_common_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each label to the most frequent of those that differ from it only in case."""
    groups = group_spellings(sorted(counts, key=lambda label: (-counts[label], label)))
    return {label: group[0] for group in groups.values() for label in group}
