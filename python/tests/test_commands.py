import html
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import yaml

import planner

TABLES = {
    "pandas": pd.DataFrame,
    "pandas with an index": lambda log: pd.DataFrame(log).set_index(["run", "step"]),
    "pandas, shuffled": lambda log: pd.DataFrame(log).sample(frac=1, random_state=0),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "a row for each run": lambda log: {
        name: np.asfortranarray(log[name].reshape(1000, -1)) for name in ("position", "speed")
    },
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_gives_the_same_policy(make, log, problem, policy):
    assert planner.solve(make(log), problem).details["mixture"] == policy.details["mixture"]


def test_files_give_the_same_policy(tmp_path, log, policy):
    pd.DataFrame(log).to_csv(tmp_path / "my runs.csv", index=False)
    (tmp_path / "-cart.yaml").write_text(policy.details["problem"])
    again = planner.solve(tmp_path / "my runs.csv", str(tmp_path / "-cart.yaml"))
    assert again.cost == pytest.approx(policy.cost)


def test_the_policy_keeps_its_delta_and_is_certified(log, problem, drive):
    policy = planner.solve(log, problem, delta=0.1)
    assert yaml.safe_load(policy.details["problem"])["constraints"][0]["delta"] == 0.1
    policy.reset(seed=0)
    fresh = pd.DataFrame(drive(policy.act, 20_000, seed=2))
    ends = fresh.position[fresh.step == policy.horizon]
    certificate = planner.certify(policy, fresh)
    assert certificate and certificate.constraints[0]["failures"] == ((ends < 4) | (ends > 7)).sum()

    early = planner.certify(policy, fresh[fresh.run < 20])
    assert not early and not early.broken and early.runs == 20
    policy.reset()
    assert planner.certify(policy, drive(policy.act, 200, slip=0.2)).broken


def test_a_refusal_carries_its_kind(log, problem):
    with pytest.raises(planner.Declined, match="runs") as refusal:
        planner.solve(log, problem, delta=1e-4)
    assert refusal.value.kind == "too_few_runs"
    assert pickle.loads(pickle.dumps(refusal.value)).kind == "too_few_runs"


def test_a_closed_loop_from_a_given_start_answers_the_state(log, problem):
    policy = planner.solve(log, problem, loop="closed", start={"position": 0})
    assert policy.closed and policy.states == ["position"]
    for t in range(policy.horizon - 2):
        policy.act([[0.4 * t]] * 2)
    behind, ahead = policy.act([[3.0], [3.6]])
    assert behind > ahead


def test_predictions_hold_fresh_runs_in_their_band(log, problem, drive):
    fresh = pd.DataFrame(drive(lambda x: np.full_like(x, 0.5), 500, seed=3))
    predicted = planner.predict(log, problem, on=fresh)
    both = predicted.table.to_pandas().merge(fresh, on=["run", "step"], suffixes=("", "_true"))
    last = both[both.step == 10]
    assert last.position.mean() == pytest.approx(5, abs=0.05)
    assert last.position_true.between(last.position_low, last.position_high).mean() == pytest.approx(0.9, abs=0.06)


def test_bad_input_gives_the_message_of_the_program(log, problem):
    with pytest.raises(planner.PlannerError, match=r'^problem\.yaml.*"horizon"'):
        planner.solve(log, problem | {"horizen": 3})
    with pytest.raises(planner.PlannerError, match="`data` is not a table"):
        planner.inspect(log | {"note": ["too short"]})
    with pytest.raises(planner.PlannerError, match="unknown flag: --no-such"):
        planner.inspect(log, no_such=1)


def test_a_missing_program_names_the_cure(monkeypatch, log):
    monkeypatch.setenv("PLANNER", "/nowhere/planner")
    with pytest.raises(planner.PlannerError, match="PATH"):
        planner.inspect(log)


def test_warnings_are_passed_on(tmp_path):
    with pytest.warns(planner.PlannerWarning, match="no room for the task"):
        printed = planner.run("collect", system="integrator", set={"noise": 0}, runs=3, out=tmp_path / "runs.csv")
    assert printed["runs"] == 3


def test_a_matrix_is_a_list_column(log):
    table = {"run": log["run"], "step": log["step"], "x": np.column_stack([log["position"], log["speed"]])}
    found = planner.inspect(table)
    assert found["runs"] == 1000
    assert {"x[0]", "x[1]"} <= {column["name"] for column in found["columns"]}


def test_a_report_shows_in_a_notebook(log, problem, policy):
    assert policy._repr_html_() is None and "arrive" in repr(policy)
    reported = planner.solve(log, problem, report=True)
    assert "<svg" in reported.report.page
    assert html.unescape(reported._repr_html_().split('srcdoc="')[1].split('"')[0]) == reported.report.page
