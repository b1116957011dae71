"""Policies from logged runs, within a stated risk.

This package drives the `planner` program, which it finds through $PLANNER or on the PATH.
"""

from ._commands import Certificate, Prediction, certify, inspect, predict, solve
from ._errors import Declined, PlannerError, PlannerWarning
from ._policy import Policy
from ._program import run
from ._report import Report

__all__ = [
    "Certificate",
    "Declined",
    "PlannerError",
    "PlannerWarning",
    "Policy",
    "Prediction",
    "Report",
    "certify",
    "inspect",
    "predict",
    "run",
    "solve",
]
