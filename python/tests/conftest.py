"""A cart that slips: position' = position + speed + noise. It must end between 4 and 7."""

import numpy as np
import pytest

import planner

STEPS = 10


@pytest.fixture(scope="session")
def problem():
    return {
        "states": ("position",),
        "controls": ["speed"],
        "start": {"position": np.float64(0)},
        "bounds": {"speed": [-np.inf, 2]},
        "cost": {"running": "speed^2"},
        "constraints": [{"name": "arrive", "delta": 0.05, "reach": [{"box": {"position": np.array([4, 7])}}]}],
    }


@pytest.fixture(scope="session")
def drive():
    """Returns the columns of some runs under control(positions), which gives a row of controls for each."""

    def columns(control, runs, seed=0, slip=0.0):
        random = np.random.default_rng(seed)
        position, speed = np.zeros((runs, STEPS + 1)), np.full((runs, STEPS + 1), np.nan)
        for t in range(STEPS):
            speed[:, t] = control(position[:, t, None])[:, 0]
            position[:, t + 1] = position[:, t] + (1 - slip) * speed[:, t] + random.normal(0, 0.1, runs)
        run, step = np.indices(position.shape)
        return {"run": run.ravel(), "step": step.ravel(), "position": position.ravel(), "speed": speed.ravel()}

    return columns


@pytest.fixture(scope="session")
def log(drive):
    random = np.random.default_rng(1)
    pace = random.uniform(0.3, 0.7, (1000, 1))
    return drive(lambda _: pace + random.normal(0, 0.05, pace.shape), len(pace))


@pytest.fixture(scope="session")
def policy(log, problem):
    return planner.solve(log, problem)
