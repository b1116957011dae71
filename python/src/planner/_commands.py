"""The program's main commands, as functions. Further options are passed on as `run` does."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.csv

from ._errors import Declined
from ._policy import Policy
from ._program import File, Problem, Table, run
from ._report import Report


def solve(
    data: Table | None = None,
    problem: Problem | None = None,
    *,
    loop: Literal["open", "closed"] | None = None,
    delta: float | None = None,
    confidence: float | None = None,
    refine: bool = False,
    start: Mapping[str, float] | None = None,
    history: Table | None = None,
    forecast: Table | None = None,
    candidates: Table | None = None,
    seed: int | None = None,
    report: bool = False,
    **options: object,
) -> Policy:
    """Returns the cheapest policy whose risk is bounded by delta, or raises Declined.

    `problem` defaults to the one embedded in the log. With `report`, the policy shows its report in a notebook.
    """
    with tempfile.TemporaryDirectory() as folder:
        out, page = Path(folder, "policy.json"), Path(folder, "report.html")
        printed = run(
            "solve",
            data=data,
            problem=problem,
            loop=loop,
            delta=delta,
            confidence=confidence,
            refine=refine,
            start=start or None,
            history=history,
            forecast=forecast,
            candidates=candidates,
            seed=seed,
            out=out,
            report=page if report else None,
            **options,
        )
        policy = Policy(out)
        policy.details = printed | policy.details
        policy.report = read_report(page) if report else None
    return policy


@dataclass(frozen=True)
class Prediction:
    table: pa.Table
    """`run`, `step`, and each state's NAME, NAME_low and NAME_high, which span a 90% band."""
    details: dict[str, Any]
    """What the program printed with --json."""
    report: Report | None

    def _repr_html_(self) -> str | None:
        return self.report._repr_html_() if self.report else None


def predict(
    data: Table,
    problem: Problem | None = None,
    *,
    on: Table,
    warmup: int | None = None,
    report: bool = False,
    **options: object,
) -> Prediction:
    """Fits on `data`, and simulates each run of `on` from its first `warmup` rows and its controls."""
    with tempfile.TemporaryDirectory() as folder:
        out, page = Path(folder, "predicted.csv"), Path(folder, "report.html")
        printed = run(
            "predict",
            data=data,
            problem=problem,
            on=on,
            warmup=warmup,
            out=out,
            report=page if report else None,
            **options,
        )
        return Prediction(pyarrow.csv.read_csv(out), printed, read_report(page) if report else None)


def inspect(data: Table, problem: Problem | None = None, **options: object) -> dict[str, Any]:
    """Returns what a log holds, and what it can support."""
    return run("inspect", data=data, problem=problem, **options)


@dataclass(frozen=True)
class Certificate:
    """What fresh runs show of a policy's risks. It is true if they certify it."""

    certified: bool
    broken: bool
    """The runs show that some risk is above its delta."""
    runs: int
    constraints: list[dict[str, Any]]
    """For each: `name`, `delta`, `failures`, `risk_bound`, `runs_needed` and more."""
    details: dict[str, Any] = field(repr=False)
    """All that the program printed with --json."""

    def __bool__(self) -> bool:
        return self.certified


def certify(
    policy: Policy | File,
    data: Table | None = None,
    problem: Problem | None = None,
    *,
    delta: float | None = None,
    confidence: float | None = None,
    fixed_size: bool = False,
    **options: object,
) -> Certificate:
    """Bounds a policy's risks from fresh runs of it. Unless `fixed_size`, it may be called again as runs come in.

    Runs that do not certify are no error. Without `data`, it says how many runs it takes.
    """
    try:
        printed = run(
            "certify",
            policy=policy,
            data=data,
            problem=problem,
            delta=delta,
            confidence=confidence,
            fixed_size=fixed_size,
            **options,
        )
    except Declined as refusal:
        printed = refusal.details
    return Certificate(printed["certified"], printed["broken"], printed["runs"], printed["constraints"], printed)


def read_report(page: Path) -> Report:
    return Report(page.read_text(encoding="utf-8"))
