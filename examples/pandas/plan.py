"""Plans from runs in a DataFrame, and tries the policy."""

import numpy as np
import pandas as pd

import planner

PROBLEM = {
    "states": ["position"],
    "controls": ["speed"],
    "start": {"position": 0},
    "cost": {"running": "speed^2"},
    "constraints": [{"name": "arrive", "delta": 0.05, "reach": [{"box": {"position": [4, 7]}}]}],
}
STEPS = 10
rng = np.random.default_rng(0)


def move(position, speed):
    """Stands in for the real system: a cart that slips."""
    return position + speed + rng.normal(0, 0.1, np.shape(position))


def record(run):
    pace, position = rng.uniform(0.3, 0.7), 0.0
    for step in range(STEPS + 1):
        speed = pace + rng.normal(0, 0.03)
        yield {"run": run, "step": step, "position": position, "speed": speed}
        position = move(position, speed)


log = pd.DataFrame(row for run in range(1000) for row in record(run))
policy = planner.solve(log, PROBLEM)

positions = np.zeros((4000, 1))  # so many runs at once, each with its own draw from the mixture
policy.reset(seed=0)
for _ in range(policy.horizon):
    positions = move(positions, policy.act(positions))
missed = (positions < 4) | (positions > 7)
print(f"rated risk {policy.constraints[0]['risk']:.3f}, measured risk {missed.mean():.3f}")
