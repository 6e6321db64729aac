import hashlib

import numpy as np
import polars as pl
import pytest

import pybandit as pb
from pybandit.logs.storage import fingerprints
from pybandit.logs.storage.fingerprints import Fingerprints
from pybandit.serialization.archive import read_archive, write_archive
from pybandit.serialization.codec import Codec

ROW_COUNT = 6000
ROWS = np.arange(ROW_COUNT)
ACTION_SAMPLERS = {
    "random": lambda rng: rng.integers(4, size=ROW_COUNT),
    "same seed": lambda _: np.random.default_rng(1).integers(4, size=ROW_COUNT),
    "constant": lambda _: ROWS * 0,
    "round-robin": lambda _: ROWS % 3,
    "long round-robin": lambda _: ROWS * 7 % 300,
    "round-robin with skips": lambda rng: np.cumsum(1 + (rng.random(ROW_COUNT) < 0.002)) % 50,
}


def make_log(actions, rewards, **options):
    return pb.Log(actions=actions, rewards=rewards, propensity=0.5, **options)


def find_shared_row(train, test):
    return Fingerprints.from_log(train).find_shared_row(test)


def sample_rows(seed, row_count=ROW_COUNT):
    rng = np.random.default_rng(seed)
    return rng.integers(4, size=row_count), rng.random(row_count) < 0.1


@pytest.mark.parametrize("start", [0, 2, 249, 250, 15_251, 15_999, 16_001, 19_000])
def test_stretch_is_found_at_any_offset(start):
    train, (actions, rewards) = sample_rows(0, 20_000), sample_rows(1, 20_000)
    target = 19_000 - start
    actions[target : target + 1000], rewards[target : target + 1000] = (
        column[start : start + 1000] for column in train
    )
    assert find_shared_row(make_log(*train), make_log(actions, rewards)) == target + -start % 250


@pytest.mark.parametrize(
    ("name", "click_rate"),
    [("random", 0), ("random", 0.001), *((name, 0.03) for name in ACTION_SAMPLERS)],
)
def test_random_actions_or_rewards_identify_a_stretch(name, click_rate):
    rng = np.random.default_rng(0)
    actions, rewards = ACTION_SAMPLERS[name](rng), rng.random(ROW_COUNT) < click_rate
    test = make_log(actions[1234:2234], rewards[1234:2234])
    assert find_shared_row(make_log(actions, rewards), test) == 16


def test_sparse_rewards_add_up_over_a_long_stretch():
    rewards = np.zeros(30_000)
    rewards[np.cumsum(np.random.default_rng(0).integers(260, 500, 55))] = 1  # at most 3 a window
    log = make_log(np.arange(30_000) % 2, rewards)
    assert find_shared_row(log, log.split(0.1)[1]) is not None
    assert find_shared_row(log, log.split(1 / 30)[0]) is None


@pytest.mark.parametrize("click_rate", [0.1, 0.003, 0.0007])
@pytest.mark.parametrize("name", ACTION_SAMPLERS)
def test_independent_rewards_raise_no_alarm(name, click_rate):
    rng, sample_actions = np.random.default_rng(0), ACTION_SAMPLERS[name]
    logs = [make_log(sample_actions(rng), rng.random(ROW_COUNT) < click_rate) for _ in range(6)]
    assert [find_shared_row(logs[0], log) for log in logs[1:]] == [None] * 5


@pytest.mark.parametrize(
    "rewards", [ROWS * 0, ROWS % 4 == 1, ROWS % 50 < 25, ROWS % 7, ROWS // 400 % 2, ROWS % 333 == 0]
)
@pytest.mark.parametrize("name", ["constant", "round-robin", "long round-robin"])
def test_predictable_rows_raise_no_alarm(name, rewards):
    log = make_log(ACTION_SAMPLERS[name](None), rewards)
    assert find_shared_row(log, log) is None


@pytest.mark.parametrize("arm_count", [2, 20])
def test_deterministic_policy_with_rare_clicks_raises_no_alarm(arm_count):
    environment = pb.BernoulliBandit([0.0005] * arm_count)
    trace = pb.simulate(pb.UCB1(), environment, 4000, runs=5, seed=0, workers=1, trace=True)
    logs = list(map(make_log, trace.actions, trace.rewards, strict=True))
    assert [find_shared_row(logs[0], log) for log in logs[1:]] == [None] * 4


@pytest.mark.parametrize(
    ("train_arms", "test_arms"),
    [(None, [3, 1, 0, 2]), ([0, 1], [1, 0]), ([0, 1], None), (None, [0, 1]), ([0, 1], [1, 2])],
)
def test_kept_arms_do_not_hide_a_stretch(train_arms, test_arms):
    actions, rewards = sample_rows(0)
    train = make_log(actions, rewards, arms=train_arms)
    assert (
        find_shared_row(train, make_log(actions[10:1010], rewards[10:1010], arms=test_arms)) == 240
    )
    assert find_shared_row(train, make_log(*sample_rows(1), arms=test_arms)) is None


def test_file_format_and_contexts_do_not_hide_a_stretch(tmp_path):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"a": ROWS % 2, "r": rng.normal(size=ROW_COUNT).round(1), "x": ROWS})
    frame.write_csv(tmp_path / "log.csv")
    narrow = frame[100:1100].with_columns(pl.col("a").cast(str), pl.col("r").cast(pl.Float32) + 0)
    narrow.write_parquet(tmp_path / "log.parquet")
    columns = {"action": "a", "reward": "r", "propensity": 0.5}
    train = pb.read_log(tmp_path / "log.csv", context=["x"], **columns)
    assert find_shared_row(train, pb.read_log(tmp_path / "log.parquet", **columns)) == 150


@pytest.mark.parametrize("size", [333, 16_749, 10**6])
def test_chunk_size_does_not_change_fingerprints(size):
    log = make_log(*sample_rows(0, 40_000))
    actual = Fingerprints.from_log(log, log.iter_chunks(size))
    assert actual == Fingerprints.from_log(log)
    assert len(actual.hashes) == 158


def test_saved_hashes_match_their_definition():
    actions, rewards = sample_rows(0, 750)
    digests = [hashlib.blake2b(f"'{a}'".encode(), digest_size=8).digest() for a in actions]
    labels = [int.from_bytes(digest, "little") | 1 for digest in digests]
    codes = [0x3F80007F * int(reward) for reward in rewards]
    rows = [label * (label + code) for label, code in zip(labels, codes, strict=True)]
    expected = [
        sum(token * pow(0x1E3779B97F4A7C15, i, 2**64) for i, token in enumerate(tokens)) % 2**64
        for tokens in (rows, labels, codes)
    ]
    hashes = Fingerprints.from_log(make_log(actions, rewards)).hashes
    assert hashes.view(np.uint64).tolist() == [expected]


def test_sparse_rewards_have_no_hash_of_their_own():
    log = make_log(sample_rows(0)[0], ROWS % 110 == 0)
    assert not Fingerprints.from_log(log).hashes[:, 2].any()


def test_merged_fingerprints_survive_saving(tmp_path):
    logs = [make_log(*sample_rows(0), arms=[0, 1]), make_log(*sample_rows(1))]
    first, second = map(Fingerprints.from_log, logs)
    merged = Fingerprints().merge(first).merge(second)
    assert merged.merge(second) == merged
    write_archive(tmp_path / "file", "test", (codec := Codec()).encode(merged), codec.arrays)
    record, arrays = read_archive(tmp_path / "file", "test")
    loaded = Codec(arrays).decode(record, Fingerprints)
    assert loaded == merged
    found = [loaded.find_shared_row(make_log(*sample_rows(seed))) for seed in range(3)]
    assert found == [0, 0, None]


def test_size_limit_keeps_latest_rows(monkeypatch):
    monkeypatch.setattr(fingerprints, "MAX_WINDOWS", 70)
    log = make_log(*sample_rows(0, 50_000))
    capped = Fingerprints.from_log(log)
    assert capped.find_shared_row(log) == 50_000 - 750 - 69 * 250
    assert len(capped.merge(Fingerprints.from_log(make_log(*sample_rows(1)))).hashes) == 70


def test_short_log_has_no_windows():
    short = make_log(*sample_rows(0, 749))
    assert find_shared_row(short, short) is None
    assert find_shared_row(make_log(*sample_rows(0)), short) is None
