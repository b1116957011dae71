"""What the program's exit statuses and warnings become."""

from typing import Any


class PlannerError(Exception):
    """Bad input or a fault. The message names the place and the cure."""


class Declined(PlannerError):
    """No policy meets the constraints, or the runs do not certify one."""

    def __init__(self, message: str, details: dict[str, Any]) -> None:
        super().__init__(message, details)
        self.details = details
        """All that the program printed with --json."""
        self.kind: str = details.get("kind", "")
        """The kind of refusal, such as "too_few_runs" or "needs_feedback"."""

    def __str__(self) -> str:
        return str(self.args[0])


class PlannerWarning(UserWarning):
    """A warning of the program."""
