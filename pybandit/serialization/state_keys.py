"""The keys under which a policy's state arrays are saved. See `Policy.saved_state_keys`."""

from collections.abc import Mapping
from typing import Any

from pybandit.errors import InputError
from pybandit.serialization.archive import Arrays


def get_state_keys(policy: Any) -> dict[str, str]:
    """Return the saved key of each renamed array of `policy` and of the policies that it wraps."""
    inner_keys = {} if policy.inner_policy is None else get_state_keys(policy.inner_policy)
    return inner_keys | dict(policy.saved_state_keys)


def rename_arrays(state: Arrays, new_names: Mapping[str, str]) -> Arrays:
    """Return `state` with the arrays that `new_names` lists under their new names."""
    renamed = {new_names.get(name, name): array for name, array in state.items()}
    if len(renamed) < len(state):
        raise InputError(f"saved_state_keys={new_names} gives two of {list(state)} the same key")
    return renamed
