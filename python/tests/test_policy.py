import gc
import json
import os

import numpy as np
import pandas as pd
import pytest

import planner


@pytest.fixture
def mixture(tmp_path):
    entries = [
        {"weight": 0.7, "u": [[1, 2], [3, 4]], "envelope": [[[0, 1], [5, 6]]] * 2},
        {"weight": 0.3, "u": [[-1, -2], [-3, -4]], "envelope": [[[0, 1], [5, 6]]] * 2},
    ]
    file = tmp_path / "policy.json"
    file.write_text(json.dumps({"format": 1, "states": ["x", "y"], "controls": ["a", "b"], "mixture": entries}))
    return planner.Policy(file)


def test_each_of_many_runs_follows_its_own_draw(mixture):
    mixture.reset(seed=1)
    first, second = mixture.act(np.zeros((4000, 2))), mixture.act(np.zeros((4000, 2)))
    assert np.mean(first[:, 0] == 1) == pytest.approx(0.7, abs=0.03)
    assert (second == first[:, :1] * [3, 4]).all()
    mixture.reset()
    assert (mixture.act(np.zeros((4000, 2))) != first).any()
    mixture.reset(seed=1)
    assert (mixture.act(np.zeros((4000, 2))) == first).all()


def test_states_with_names_are_read_by_name(mixture):
    assert mixture.act(pd.Series({"y": 5.5, "x": 0.5})).shape == (2,)
    assert not mixture.outside
    mixture.reset()
    mixture.act(pd.DataFrame({"y": [5.5, 0.5], "x": [0.5, 5.5]}))
    assert mixture.outside.tolist() == [False, True]


def test_a_bad_reading_costs_no_step(mixture):
    with pytest.raises(planner.PlannerError, match="finite"):
        mixture.act([np.nan, 0])
    assert abs(mixture.act([0, 0])).tolist() == [1, 2]


def test_after_an_error_a_run_does_not_begin_anew_unasked(mixture):
    mixture.act([0, 0])
    with pytest.raises(planner.PlannerError, match="for each of"):
        mixture.act([0, 0, 0])
    with pytest.raises(planner.PlannerError, match="reset"):
        mixture.act([0, 0])
    mixture.reset()
    assert abs(mixture.act([0, 0])).tolist() == [1, 2]


def test_a_saved_policy_opens_and_a_damaged_one_does_not(tmp_path, policy):
    file = tmp_path / "saved.json"
    policy.save(file)
    file.write_text(json.dumps(json.loads(file.read_text())))
    assert planner.Policy(file).constraints == policy.constraints
    file.write_text(file.read_text().replace('"delta": 0.05', '"delta": 0.5'))
    with pytest.raises(planner.PlannerError, match="checksum"):
        planner.Policy(file)
    policy.export(tmp_path / "policy.c")
    assert "planner_act" in (tmp_path / "policy.c").read_text()


def test_a_forgotten_policy_leaves_nothing_behind(policy):
    copy = planner.Policy(policy)
    copy.act([0])
    process, file = copy._actor.process, os.fspath(copy)
    del copy
    gc.collect()
    assert process.poll() is not None and not os.path.exists(file)
