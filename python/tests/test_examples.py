import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def output(example, folder):
    return subprocess.check_output([sys.executable, EXAMPLES / example], cwd=folder, text=True)


def test_the_pandas_example_keeps_its_delta(tmp_path):
    rated, measured = map(float, re.findall(r"risk ([\d.]+)", output("pandas/plan.py", tmp_path)))
    assert measured < 0.05
    assert measured == pytest.approx(rated, abs=0.02)
