import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import pybandit as pb
from pybandit.offline.replay.replay import replay_many

from support.known_logs import GENERATORS, extract_replay_values


def test_replay_on_process_pool_is_bit_identical(backend):
    log, _ = GENERATORS["gaussian"].sample_log(900, 0)
    policies = {"lin": pb.LinUCB(), "eps": pb.EpsilonGreedy(0.2)}
    options = {"runs": 3, "seed": 1, "backend": backend}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        remote = replay_many(policies, log, workers=pool, chunk_rows=400, **options)
    np.testing.assert_equal(
        extract_replay_values(remote), extract_replay_values(replay_many(policies, log, **options))
    )
