"""Settings for fuzzing, and random mutations of a saved file's contents."""

import os
from contextlib import contextmanager, suppress
from copy import deepcopy

import numpy as np
from hypothesis import settings

from pybandit import InputError


def make_hypothesis_settings(examples):
    """Hypothesis settings for a repeatable search, which PYBANDIT_FUZZ_EXAMPLES can extend."""
    examples = int(os.environ.get("PYBANDIT_FUZZ_EXAMPLES", examples))
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def iterate_entries(record):
    keys = record if isinstance(record, dict) else range(len(record))
    for key in keys:
        yield record, key
        if isinstance(record[key], dict | list):
            yield from iterate_entries(record[key])


ODD_VALUES = [None, True, 0, -1, 10**400, 0.5, -1e308, "", "x", [], [1], {}, {"number": "inf"}]
ODD_VALUES += [{"number": "nan"}, {"items": {}}, {"class": "UCB1", "fields": {}}]
ODD_ARRAYS = [
    lambda array: array.ravel()[:0],
    lambda array: array.ravel()[:1],
    lambda array: array[..., None],
    lambda array: np.zeros(()),
    lambda array: np.zeros_like(array),
    lambda array: -array,
    lambda array: np.full(array.shape, np.nan),
    lambda array: np.full(array.shape, np.inf),
    lambda array: np.full(array.shape, 1e308),
]


def mutate(record, arrays, rng):
    entries = list(iterate_entries(record))
    (owner, key), (other, other_key) = rng.choice(entries), rng.choice(entries)
    match rng.randrange(4):
        case 0:
            del owner[key]
        case 1:
            owner[key] = rng.choice(ODD_VALUES)
        case 2:
            owner[key] = deepcopy(other[other_key])
        case 3:
            key = rng.choice(list(arrays))
            arrays[key] = rng.choice(ODD_ARRAYS)(arrays[key])


class SuccessCounter:
    """Counts the cases of a property test that succeed, so that a run of errors alone fails."""

    def __init__(self):
        self.case_count = self.success_count = 0

    def record(self, succeeded):
        self.case_count += 1
        self.success_count += bool(succeeded)

    @contextmanager
    def record_input_error(self):
        """Record the block as one case, which succeeds unless it raises `InputError`."""
        succeeded = False
        with suppress(InputError):
            yield
            succeeded = True
        self.record(succeeded)

    def assert_share(self, minimum):
        assert self.success_count >= minimum * self.case_count > 0, vars(self)
