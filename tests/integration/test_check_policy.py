"""Every built-in policy passes `check_policy`."""

import pytest

import pybandit as pb

from support.cases import DEFAULTS, get_test_id


@pytest.mark.parametrize("policy", DEFAULTS, ids=get_test_id)
def test_check_policy_accepts_built_in_policy(policy):
    pb.check_policy(policy)
