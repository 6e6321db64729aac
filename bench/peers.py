"""Other libraries on the shared workloads. Each function creates a call that returns a mean reward.

Where a peer is stepped from Python, its inputs and rewards are generated before timing starts.
"""

import numpy as np

from bench.workloads import EPSILON, EXP3_GAMMA, LAB_SD, LINEAR_SD


def _create_pymab_policy(workload):
    from pymab import policies

    linear_options = {"n_features": workload.features}
    policy_class, options = {
        "epsilon": (policies.EpsilonGreedyPolicy, {"epsilon": EPSILON}),
        "ucb1": (policies.UCBPolicy, {}),
        "exp3": (policies.EXP3Policy, {"gamma": EXP3_GAMMA}),
        "thompson": (policies.BernoulliThompsonSamplingPolicy, {}),
        "klucb": (policies.KLUCBPolicy, {}),
        "linucb": (policies.LinUCBPolicy, linear_options),
        "lints": (policies.LinearThompsonSamplingPolicy, linear_options),
    }[workload.policy]
    return policy_class(n_arms=workload.arms, **options)


def _repeat_for_each_arm(contexts, workload):
    return np.repeat(contexts[:, None], workload.arms, axis=1)


def create_pymab_experiment(workload):
    import pymab

    if workload.features:
        contexts = pymab.GaussianContextProvider(workload.arms, workload.features)
        noise = pymab.GaussianReward(LINEAR_SD)
        env = pymab.LinearContextualEnvironment(workload.create_theta(), contexts, noise)
    else:
        noise = pymab.GaussianReward(LAB_SD) if workload.lab else pymab.BernoulliReward()
        env = pymab.BanditEnvironment(workload.get_means(), noise)
    config = pymab.ExperimentConfig(workload.horizon, workload.runs, 1)
    policies = {workload.policy: _create_pymab_policy(workload)}
    experiment = pymab.Experiment(environment=env, policies=policies, config=config)
    return lambda: experiment.run().rewards.mean()


def create_pymab_replay(workload):
    from pymab import sequential_replay

    contexts, actions, rewards = workload.sample_log()
    log = {"logged_actions": actions, "logged_rewards": rewards, "logging_scheme": "uniform"}
    policy, log["contexts"] = (
        _create_pymab_policy(workload),
        _repeat_for_each_arm(contexts, workload),
    )
    return lambda: sequential_replay(policy, **log).accepted_rewards.mean()


def create_pymab_loop(workload):
    contexts, rewards = workload.sample_steps()
    steps = list(zip(_repeat_for_each_arm(contexts, workload), rewards.tolist(), strict=True))

    def call():
        policy, rng, total_reward = _create_pymab_policy(workload), np.random.default_rng(1), 0.0
        for context, arm_rewards in steps:
            if workload.features:
                arm = policy.select_action(context=context, rng=rng)
                policy.update(action=arm, reward=arm_rewards[arm], context=context)
            else:
                arm = policy.select_action(rng=rng)
                policy.update(action=arm, reward=arm_rewards[arm])
            total_reward += arm_rewards[arm]
        return total_reward / len(steps)

    return call


def create_river_loop(workload):
    from river import bandit

    create_policy = {
        "epsilon": lambda: bandit.EpsilonGreedy(EPSILON, seed=1),
        "ucb1": lambda: bandit.UCB(delta=1, seed=1),
        "exp3": lambda: bandit.Exp3(EXP3_GAMMA, seed=1),
        "thompson": lambda: bandit.ThompsonSampling(seed=1),
        "linucb": lambda: bandit.LinUCBDisjoint(seed=1),
    }[workload.policy]
    (contexts, rewards), arms = workload.sample_steps(), list(range(workload.arms))
    rows = zip(contexts.tolist(), rewards.tolist(), strict=True)
    steps = [(dict(enumerate(context)), arm_rewards) for context, arm_rewards in rows]

    def call():
        policy, total_reward = create_policy(), 0.0
        for context, arm_rewards in steps:
            if context:
                arm = policy.pull(arms, context)
                policy.update(arm, context, arm_rewards[arm])
            else:
                arm = policy.pull(arms)
                policy.update(arm, arm_rewards[arm])
            total_reward += arm_rewards[arm]
        return total_reward / len(steps)

    return call


def create_mabwiser_loop(workload):
    from mabwiser.mab import MAB, LearningPolicy

    policy = {
        "epsilon": LearningPolicy.EpsilonGreedy(EPSILON),
        "ucb1": LearningPolicy.UCB1(1),
        "thompson": LearningPolicy.ThompsonSampling(),
        "linucb": LearningPolicy.LinUCB(1, 1),
        "lints": LearningPolicy.LinTS(1, 1),
    }[workload.policy]
    (contexts, rewards), arms = workload.sample_steps(), np.arange(workload.arms)

    def slice_contexts(start, stop):
        return contexts[start:stop] if workload.features else None

    def call():
        # MABWiser cannot predict before a fit, so it starts from one pull of each arm.
        model, total_reward = MAB(arms.tolist(), policy, seed=1), rewards[arms, arms].sum()
        model.fit(arms, rewards[arms, arms], slice_contexts(0, workload.arms))
        for t in range(workload.arms, workload.horizon):
            context = slice_contexts(t, t + 1)
            arm = model.predict(context)
            model.partial_fit(arms[arm : arm + 1], rewards[t, arm : arm + 1], context)
            total_reward += rewards[t, arm]
        return total_reward / workload.horizon

    return call


def create_vowpalwabbit_loop(workload):
    from vowpalwabbit import Workspace

    contexts, rewards = workload.sample_steps()
    lines = ["| " + " ".join(f"{j}:{x:.6g}" for j, x in enumerate(row)) for row in contexts]
    uniforms = np.random.default_rng(1).random(workload.horizon).tolist()
    steps = list(zip(lines, rewards.tolist(), uniforms, strict=True))

    def call():
        model = Workspace(cb_explore=workload.arms, epsilon=EPSILON, quiet=True)
        total_reward = 0.0
        for line, arm_rewards, uniform in steps:
            probabilities = model.predict(line)
            for arm, probability in enumerate(probabilities):  # noqa: B007
                if (uniform := uniform - probability) < 0:
                    break
            model.learn(f"{arm + 1}:{-arm_rewards[arm]}:{probability} {line}")
            total_reward += arm_rewards[arm]
        model.finish()
        return total_reward / len(steps)

    return call
