"""Calls the planner program, with Python's values as its flags and files."""

import json
import os
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import yaml

from ._errors import Declined, PlannerError, PlannerWarning


class ArrowStream(Protocol):
    """A pandas or polars DataFrame, an Arrow table, or anything else that gives an Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


File = str | os.PathLike[str]
Table = File | ArrowStream | Mapping[str, Any]
"""A file, folder or glob; a table; or a dict of columns."""
Problem = File | Mapping[str, Any]
"""A YAML file, or the same keys as a dict."""

DECLINED = 3
ERROR, WARNING = "planner: ", "warning: "


def program() -> str:
    name = os.environ.get("PLANNER") or "planner"
    path = shutil.which(name)
    if path is None:
        raise PlannerError(f"the program {name!r} was not found; put planner on the PATH, or its path in $PLANNER")
    return path


def run(command: str, **options: object) -> dict[str, Any]:
    """Runs any command of the program, and returns what it prints with --json.

    An option such as `save_model="m"` is the flag `--save-model m`. None and False leave a flag out.
    A table, or a `problem` that is a dict, is passed as a temporary file.
    """
    with tempfile.TemporaryDirectory() as folder:
        given = {name: value for name, value in options.items() if value is not None and value is not False}
        flags = [flag(name, value, Path(folder)) for name, value in given.items()]
        done = subprocess.run(
            [program(), command, "--json", "--quiet", *flags],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    message = report_warnings(done.stderr.replace(folder + os.sep, ""))
    if done.returncode == DECLINED:
        raise Declined(message, json.loads(done.stdout or "{}"))
    if done.returncode != 0:
        raise PlannerError(message or f"planner {command} ended with status {done.returncode}")
    document: dict[str, Any] = json.loads(done.stdout)
    return document


def report_warnings(stderr: str) -> str:
    """Issues the warnings among the program's messages, and returns the rest."""
    rest = []
    for line in stderr.splitlines():
        if line.startswith(WARNING):
            warnings.warn(line.removeprefix(WARNING), PlannerWarning, stacklevel=4)
        else:
            rest.append(line.removeprefix(ERROR))
    return "\n".join(rest)


def flag(name: str, value: object, folder: Path) -> str:
    if name == "problem" and isinstance(value, Mapping):
        value = write_problem(value, folder / "problem.yaml")
    elif name in ("start", "set") and isinstance(value, Mapping):
        value = ",".join(f"{key}={float(number)!r}" for key, number in value.items())
    elif isinstance(value, Mapping) or hasattr(value, "__arrow_c_stream__") or hasattr(value, "columns"):
        value = write_table(value, folder / f"{name}.arrow")
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    return f"--{name.replace('_', '-')}={value}"


def write_problem(problem: Mapping[str, Any], path: Path) -> Path:
    # The trip through JSON turns tuples and NumPy's numbers and arrays into what YAML knows.
    plain = json.loads(json.dumps(dict(problem), default=as_plain))
    path.write_text(yaml.safe_dump(plain, sort_keys=False), encoding="utf-8")
    return path


def as_plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise PlannerError(f"the problem holds {value!r}; it may hold only numbers, text, lists and dicts")
    return value.tolist()


def write_table(data: Any, path: Path) -> Path:
    try:
        if isinstance(data, Mapping):
            data = {name: as_column(values) for name, values in data.items()}
        table = pa.table(data)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise PlannerError(f"`{path.stem}` is not a table with one type and length for each column: {error}") from error
    # A file has room for one dictionary for each column, and a stream for any number.
    with pa.ipc.new_stream(str(path), table.schema) as file:
        file.write(table)
    return path


def as_column(values: Any) -> Any:
    """Turns each axis of an array after the first into a level of lists."""
    if getattr(values, "ndim", 1) < 2:
        return values
    array = np.asarray(values)
    column = pa.array(array.ravel())
    for size in reversed(array.shape[1:]):
        column = pa.FixedSizeListArray.from_arrays(column, size)
    return column
