"""Writes runs from pandas, plans with `planner solve --json`, and draws from the policy."""

import json
import pathlib
import subprocess
import sys

import numpy as np
import pandas as pd

PROBLEM = """
states: [position]
controls: [speed]
start: {position: 0}
cost:
  running: speed^2
constraints:
  - name: arrive
    delta: 0.05
    reach:
      - box: {position: [4, 7]}
"""
STEPS = 10
rng = np.random.default_rng(0)


def drive(speeds):
    """Stands in for the real system: a cart that slips. Gives one more position than speeds."""
    return np.append(0, np.cumsum(speeds + rng.normal(0, 0.1, len(speeds))))


def record(run):
    speeds = rng.uniform(0.3, 0.7) + rng.normal(0, 0.03, STEPS)
    return pd.DataFrame({"run": run, "step": range(STEPS + 1), "position": drive(speeds), "speed": np.append(speeds, np.nan)})


pd.concat(record(run) for run in range(1000)).to_csv("cart.csv", index=False)  # or to_feather, to_parquet
pathlib.Path("cart.yaml").write_text(PROBLEM)

solve = subprocess.run(["planner", "solve", "--data", "cart.csv", "--problem", "cart.yaml", "--json"], stdout=subprocess.PIPE)
if solve.returncode:  # 3 means that no policy meets the constraints; standard error says why
    sys.exit(solve.returncode)
policy = json.loads(solve.stdout)


def draw():
    """One entry, drawn once before a run, as a table with a row per step."""
    entry = rng.choice(policy["mixture"], p=[entry["weight"] for entry in policy["mixture"]])
    return pd.DataFrame(entry["u"], columns=policy["controls"])


ends = np.array([drive(draw()["speed"].to_numpy())[-1] for _ in range(4000)])
print(f"rated risk {policy['constraints'][0]['risk']:.3f}, measured risk {np.mean((ends < 4) | (ends > 7)):.3f}")
