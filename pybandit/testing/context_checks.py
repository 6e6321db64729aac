"""The checks that a policy receives the contexts and arm features that it reads."""

from dataclasses import replace
from typing import Any

import numpy as np

from pybandit.agent.agent import Agent
from pybandit.errors import InputError
from pybandit.offline.evaluate import evaluate
from pybandit.policies.experts.base import query_python_experts
from pybandit.testing.harness import Harness, can_select


def check_declared_inputs(harness: Harness) -> None:
    problem = harness.problem
    if can_select(harness.policy, problem):
        return
    with_context = replace(problem, features=problem.features or problem.arms)
    with_arm_features = replace(problem, arm_features=problem.arm_features or 1)
    for name, wider in ("context", with_context), ("arm_features", with_arm_features):
        if can_select(harness.policy, wider) and not getattr(harness.policy, f"needs_{name}"):
            raise InputError(f"select fails if step.{name} is empty: set needs_{name} = True")


def check_evaluation(harness: Harness) -> None:
    problem = harness.problem
    if problem.budgets or not (problem.features or problem.arm_features):
        return
    sizes: dict[str, Any] = {
        k: getattr(problem, k) for k in ("arm_features", "horizon", "contexts")
    }
    agent = Agent(harness.policy, harness.labels, problem.features, 0, "numpy", **sizes)
    steps, rewards, _ = zip(*harness.generate_steps(), strict=True)
    for step, arm_rewards in zip(steps[:10], rewards, strict=False):
        decision = agent.select(step.context, arm_features=step.arm_features)
        agent.update(decision, arm_rewards.item(agent.arms.index(decision.arm)))
    policy, state, rows = agent.policy, agent.state, []
    for step in steps:
        step.t = agent.updates + 1.0
        step.advice = query_python_experts(policy, step.context[None])[0]
        if (probabilities := policy.probabilities(state, step)) is None:
            return
        rows.append(np.clip(probabilities, 0, 1))
    log, predictions = harness.create_log(), np.zeros(problem.arms)
    actual, expected = (
        evaluate(target, log, predictions=predictions, progress=False)["ips"].value
        for target in (agent, np.array(rows))
    )
    if not np.isclose(actual, expected, rtol=1e-6, atol=0):
        raise InputError(
            f"evaluate gives {actual:.6g}, but the policy's probabilities give {expected:.6g}: "
            "read features only from step, and do not override may_read_context"
        )
