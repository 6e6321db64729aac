"""The shared workloads, run through pybandit's public calls."""

import numpy as np
import polars as pl

import pybandit as pb
from bench.timing import TimedCall
from bench.workloads import EPSILON, EXP3_GAMMA, LAB_SD, LINEAR_SD

POLICIES = {
    "epsilon": pb.EpsilonGreedy(EPSILON),
    "ucb1": pb.UCB1(),
    "exp3": pb.EXP3(EXP3_GAMMA),
    "thompson": pb.BetaThompson(),
    "klucb": pb.KLUCB(),
    "linucb": pb.LinUCB(),
    "lints": pb.LinearThompson(v=1.0),
}


def get_policy(workload):
    # With so few features the default alpha exceeds the baseline's 1, which is other work.
    if workload.policy == "linucb" and workload.features < 20:
        return pb.LinUCB(alpha=1)
    return POLICIES[workload.policy]


def create_environment(workload):
    if workload.one_hot:
        active_indices, means = workload.create_one_hot_table()
        return pb.DiscreteBandit(means, np.eye(workload.features)[active_indices].sum(axis=1))
    if workload.features:
        return pb.LinearBandit(workload.create_theta(), LINEAR_SD)
    means = workload.get_means()
    return pb.GaussianBandit(means, LAB_SD) if workload.lab else pb.BernoulliBandit(means)


def create_log(workload):
    contexts, actions, rewards = workload.sample_log()
    options = {"propensity": 1 / workload.arms, "arms": range(workload.arms)}
    if not workload.one_hot:
        return pb.Log(contexts, actions=actions, rewards=rewards, **options)
    columns = {f"c{index}": column for index, column in enumerate(contexts.T[1:])}
    frame = pl.DataFrame({**columns, "arm": actions, "click": rewards})
    column_options = {"context": list(columns), "categorical": list(columns)}
    return pb.read_log(
        frame, action="arm", reward="click", progress=False, **column_options, **options
    )


def create_simulate_call(policy, env, horizon, runs, backend, workers=1):
    """Return a call that runs `simulate`, and checks that it completed every step."""

    def call():
        result = pb.simulate(policy, env, horizon, runs, 1, backend, workers, progress=False)
        assert result.pulls[-1].sum() == horizon
        assert (len(result.pulls), result.backend) == (runs, backend)
        return result

    return call


def create_replay_call(policy, log, backend, workers=1, runs=1):
    def call():
        options = {"backend": backend, "workers": workers, "progress": False}
        result = pb.replay(policy, log, runs=runs, seed=1, **options)
        assert (result.log.rows, result.backend) == (len(log), backend)
        return result

    return call


def create_agent_call(agent, contexts, rewards, arm_features=None):
    """Return a call that selects and updates for each row of `rewards`, and averages the reward."""
    missing = [None] * len(rewards)
    contexts = missing if contexts is None else contexts
    arm_features = missing if arm_features is None else arm_features
    steps = list(zip(contexts, arm_features, rewards.tolist(), strict=True))

    def call():
        initial_updates, total_reward = agent.updates, 0.0
        for context, features, arm_rewards in steps:
            decision = agent.select(context, None, features)
            agent.update(decision, arm_rewards[decision.arm])
            total_reward += arm_rewards[decision.arm]
        assert agent.updates == initial_updates + len(steps)
        return total_reward / len(steps)

    return call


def create_call(workload, backend, workers=1):
    if workload.replay:
        return create_replay_call(
            get_policy(workload), create_log(workload), backend, workers, workload.runs
        )
    policy, env = get_policy(workload), create_environment(workload)
    return create_simulate_call(policy, env, workload.horizon, workload.runs, backend, workers)


def create_timed_call(workload, backend):
    return TimedCall(backend, create_call(workload, backend), workload.decisions)


def compute_metric(workload, result):
    """Return the metric that the baseline returns: the mean regret, or a replay's clicks."""
    return (result.reward if workload.replay else result.regret).mean()
