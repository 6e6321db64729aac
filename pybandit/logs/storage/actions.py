"""Select the log's arms, and encode the logged actions and the available arms."""

from collections import Counter
from collections.abc import Set

import numpy as np
from numpy.typing import NDArray

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.labels import DROPPED, Label, get_arm_indices, normalize_category, sort_labels
from pybandit.logs.parsing.label_inference import find_suspect_actions, infer_arm_labels
from pybandit.logs.parsing.label_parser import DictionaryArray, normalize_action
from pybandit.logs.parsing.spellings import (
    describe_missing_action,
    find_common_spellings,
    group_spellings,
    is_missing_marker,
)
from pybandit.logs.storage.column_store import ColumnStore, StoredBlock


class ActionEncoder:
    """Maps action texts to indices. Texts that differ only in case are one arm.

    Attributes:
        labels: All the arms of the logging policy, including dropped arms.
        counts: The number of rows of each label.
        arms: The labels that the log keeps.
        arm_indices: Each label's index in `arms`, or DROPPED.
        expected_counts: The expected `counts` under a uniform policy over the available arms,
            accumulated by `encode_available`, or None without an `available` column.
    """

    def __init__(self, store: ColumnStore, arms: tuple[Label, ...], top_arms: int | None) -> None:
        """`arms` is empty if the user listed none."""
        self._store, parser = store, store.parser
        # A label in `arms` overrides the inferred one, so that it keeps the user's type.
        by_text = {normalize_action(arm): arm for arm in arms}
        by_number = {normalize_category(arm): arm for arm in arms if not isinstance(arm, str)}
        is_declared = store.spec.action in parser.declared_categorical
        spelling_of = self._resolve_spellings(by_text.keys(), is_case_sensitive=is_declared)
        counts: Counter[str] = Counter()
        for text, count in parser.action_counts.items():
            counts[spelling_of[text]] += count
        # Listing the arms, or declaring the column categorical, confirms the labels.
        if not arms and not is_declared:
            store.reject_labels("action", store.spec.action, find_suspect_actions(counts))
        inferred = infer_arm_labels(list(counts), parser.action_dtype, parser.table.is_typed)
        label_of = {
            text: by_text.get(text, by_number.get(normalize_category(text), label))
            for text, label in zip(counts, inferred, strict=True)
        }
        logged = sort_labels(set(label_of.values()))
        self.labels = list(dict.fromkeys([*logged, *arms]))
        index_of = {label: index for index, label in enumerate(self.labels)}
        self._index_of_text = {text: index_of[label_of[spelling_of[text]]] for text in spelling_of}
        self.counts = np.zeros(len(self.labels), dtype=np.int64)
        indices = [index_of[label] for label in label_of.values()]
        np.add.at(self.counts, indices, list(counts.values()))
        most_frequent = np.sort(np.argsort(-self.counts, kind="stable")[:top_arms])
        self.arms = arms or tuple(self.labels[index] for index in most_frequent)
        get_arm_indices(logged, self.arms)  # raises if `arms` misspells a logged label
        self.arm_indices = get_arm_indices(self.labels, self.arms)
        self.expected_counts = None if store.spec.available is None else np.zeros(len(self.labels))

    def _resolve_spellings(self, listed: Set[str], is_case_sensitive: bool) -> dict[str, str]:
        """Map each action text to its spelling in `listed`, or else to its most frequent one."""
        store, counts = self._store, self._store.parser.action_counts
        spelling_of, causes = {text: text for text in counts}, {}
        if not is_case_sensitive:
            spelling_of, groups = find_common_spellings(counts), group_spellings(listed)
            for text in counts:
                candidates = [text] if text in listed else groups.get(text.casefold(), [])
                if len(candidates) > 1:
                    causes[text] = f"the arm {text!r} may be any of {candidates} in arms"
                elif candidates:
                    spelling_of[text] = candidates[0]
        for text, spelling in spelling_of.items():
            if spelling not in listed and is_missing_marker(text):
                causes[text] = describe_missing_action(text)
        store.reject_labels("action", store.spec.action, causes)
        store.reject_labels("available", store.spec.available, causes)
        return spelling_of

    def encode_labels(self, chunk: DictionaryArray) -> IntArray:
        """Return each cell's index in `labels`, or DROPPED for an empty cell."""
        lookup = [self._index_of_text.get(text, DROPPED) for text in chunk.labels.to_list()]
        return np.array(lookup, dtype=np.int64).take(chunk.codes)

    def encode_available(
        self, block: StoredBlock, actions: IntArray
    ) -> tuple[NDArray[np.uint8], FloatArray]:
        """Return the available `arms` as packed bits, and a uniform policy's propensities."""
        assert self.expected_counts is not None
        rows, chunk = self._store.read_chunk(block, "available")
        indices, label_count = self.encode_labels(chunk), len(self.labels)
        # Deduplicate the (row, label) pairs.
        pairs = np.sort((rows.astype(np.int64) * label_count + indices)[indices != DROPPED])
        rows, indices = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], label_count)
        match_counts = np.bincount(rows[indices == actions[rows]], minlength=block.row_count)
        for row in np.flatnonzero(match_counts == 0)[:1]:
            cause = f"the action {self.labels[actions[row]]!r} is not among the available arms, "
            cause += "which are written as in a|b|c"
            raise self._store.make_error(block, row, self._store.spec.available, cause)
        propensities = 1 / np.bincount(rows, minlength=block.row_count)
        self.expected_counts += np.bincount(indices, propensities[rows], label_count)
        arms = self.arm_indices[indices]
        rows, arms = rows[arms != DROPPED], arms[arms != DROPPED]
        bits = np.zeros((block.row_count, -(-len(self.arms) // 8)), dtype=np.uint8)
        np.add.at(bits, (rows, arms >> 3), (128 >> (arms & 7)).astype(np.uint8))
        return bits, propensities
