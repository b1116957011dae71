import re
import subprocess
import sys
from pathlib import Path

import pytest

import planner

EXAMPLES = Path(__file__).parents[2] / "examples"


def output(example, folder):
    return subprocess.check_output([sys.executable, EXAMPLES / example], cwd=folder, text=True)


def test_the_pandas_example_keeps_its_delta(tmp_path):
    rated, measured = map(float, re.findall(r"risk ([\d.]+)", output("pandas/plan.py", tmp_path)))
    assert measured < 0.05
    assert measured == pytest.approx(rated, abs=0.02)


def test_the_gymnasium_example_ends_with_a_certified_controller(tmp_path):
    assert output("gymnasium/cartpole.py", tmp_path).endswith(": certified.\n")
    assert planner.Policy(tmp_path / "cartpole.json").closed
    assert (tmp_path / "cartpole.c").exists()
