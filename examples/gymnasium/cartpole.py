"""From a log of Gymnasium's CartPole to a running, certified controller, and its C.

The log comes from a careless driver who often drops the pole. The planner sees only that log, never the simulator.
"""

import gymnasium
import numpy as np
import pandas as pd

import planner

STATES = ["x", "v", "angle", "rate"]
STEPS = 100
PROBLEM = {
    "states": STATES,
    "controls": ["push"],
    "horizon": STEPS,
    "cost": {"running": "x^2 + 10 * angle^2"},
    "constraints": [{"name": "balance", "delta": 0.05, "stay": [{"expr": "abs(angle) < 0.2094 && abs(x) < 2.4"}]}],
}
env = gymnasium.make("CartPole-v1")
rng = np.random.default_rng(0)


def record(run, control):
    """Yields a row for each state of one run, with the push that control(state) applied from it."""
    state, _ = env.reset(seed=run)
    for step in range(STEPS):
        push = control(state)
        yield [run, step, *state, push]
        state, _, fell, _, _ = env.step(push)
        if fell:
            break
    yield [run, step + 1, *state, None]


def table(rows):
    return pd.DataFrame(rows, columns=["run", "step", *STATES, "push"])


def careless(state):
    return int(rng.integers(2) if rng.random() < 0.5 else state @ [0.05, 0.1, 3, 0.6] > 0)


log = table([row for run in range(500) for row in record(run, careless)])
print(f"The driver dropped the pole in {(log.groupby('run').step.max() < STEPS).mean():.0%} of the logged runs.")

policy = planner.solve(log, PROBLEM, loop="closed")
print(policy)

# Put it in service, and certify it as the runs come in. Looking again and again does not weaken the confidence.
fresh = []
for run in range(1000, 3000):
    policy.reset()
    fresh += record(run, lambda state: round(policy.act(state)[0]))
    if (run + 1) % 50 == 0:
        certificate = planner.certify(policy, table(fresh))
        if certificate.certified or certificate.broken:
            break

balance = certificate.constraints[0]
print(f"It dropped the pole in {balance['failures']} of {certificate.runs} fresh runs.")
print(f"Its risk is at most {balance['risk_bound']:.3f}: {'certified' if certificate else 'NOT certified'}.")
if certificate:
    policy.save("cartpole.json")
    policy.export("cartpole.c")
