"""A policy of either kind, run by `planner act`."""

import json
import shutil
import subprocess
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import PlannerError
from ._program import ERROR, File, program, run
from ._report import Report

encode = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":")).encode


class Policy:
    """A mixture of plans or of feedback laws. Call `reset` before each run, and `act` at each step.

    One policy serves one run, or one batch of runs in lockstep, at a time.
    """

    def __init__(self, path: File, seed: int | None = None) -> None:
        """Opens a policy's file. `seed` repeats the draws of its entries; the risk needs fresh ones in service."""
        self._folder = tempfile.TemporaryDirectory()
        self._cleanup = weakref.finalize(self, self._folder.cleanup)
        self._file = Path(self._folder.name, "policy.json")
        self.horizon: int = run("export", policy=path, out=self._file)["horizon"]
        self.details: dict[str, Any] = json.loads(self._file.read_bytes())
        """The fields of the file, and after `solve` all that it printed with --json."""
        self.states: list[str] = self.details.get("states", [])
        self.controls: list[str] = self.details["controls"]
        self.exogenous: list[str] = self.details.get("exogenous", [])
        self.preview: int = self.details.get("preview", 0)
        self.closed: bool = "law" in self.details["mixture"][0]
        self.cost: float = self.details["cost"]
        self.constraints: list[dict[str, Any]] = self.details["constraints"]
        self.report: Report | None = None
        self.outside: NDArray[np.bool_] = np.array(False)
        """Whether each run was, at the last step, outside what the policy was rated on."""
        self._seed = seed
        self._actor: Actor | None = None
        self._fresh = True

    def reset(self, seed: int | None = None) -> None:
        """Makes the next `act` begin new runs, each with its own draw from the mixture."""
        if seed is not None:
            self._seed = seed
            self.close()
        self._fresh = True

    def act(self, states: Any, exogenous: ArrayLike | None = None) -> NDArray[np.float64]:
        """Returns the controls of the next step: a vector for one run, or a row for each of many.

        `states` is a vector in the order of `self.states`, or a row for each run; a dict or a DataFrame is read by
        name. `exogenous` has for each run a row of signals for this step, and one for each step of the preview.
        """
        x = self._arrange(states)
        one = x.ndim == 1
        request: dict[str, object] = {"reset": self._fresh, "states": [x.tolist()] if one else x.tolist()}
        if exogenous is not None:
            w = np.asarray(exogenous, dtype=float)
            w = np.expand_dims(w, -2) if w.ndim == x.ndim else w
            request["exogenous"] = [w.tolist()] if one else w.tolist()
        try:
            line = encode(request)
        except ValueError:
            raise PlannerError("the states and exogenous signals must be finite; no step was taken") from None
        reply = self._ask(line)
        self._fresh = False
        self.outside = np.array(reply["outside"][0] if one else reply["outside"])
        return np.array(reply["controls"][0] if one else reply["controls"], dtype=float)

    def _arrange(self, states: Any) -> NDArray[np.float64]:
        if not hasattr(states, "keys") and not hasattr(states, "columns"):
            return np.atleast_1d(np.asarray(states, dtype=float))
        return np.array([np.asarray(states[name], dtype=float) for name in self.states]).T

    def _ask(self, line: str) -> dict[str, Any]:
        if self._actor is None and not self._fresh:
            raise PlannerError("the runs have ended; call reset() to begin new ones")
        self._actor = self._actor or Actor(self._file, self._seed)
        try:
            return self._actor.ask(line)
        except BaseException:  # even after Ctrl-C, or a late answer would be taken for the next step's
            self.close()
            raise

    def save(self, path: File) -> None:
        """Writes the policy's JSON file."""
        shutil.copyfile(self._file, path)

    def export(self, path: File) -> None:
        """Writes the policy as C99, to a file that ends in .c."""
        run("export", policy=self, out=path)

    def close(self) -> None:
        """Ends the runs and the process that serves them. Garbage collection does so too."""
        if self._actor is not None:
            self._actor.stop()
        self._actor = None

    def __fspath__(self) -> str:
        """Lets a policy stand wherever its file is wanted."""
        return str(self._file)

    def __repr__(self) -> str:
        risks = "".join(f", risk of {c['name']!r} {c['risk']:.3g} (delta {c['delta']:g})" for c in self.constraints)
        return f"<{'closed' if self.closed else 'open'}-loop Policy: estimated cost {self.cost:.5g}{risks}>"

    def _repr_html_(self) -> str | None:
        return self.report._repr_html_() if self.report else None


class Actor:
    """A running `planner act`."""

    def __init__(self, policy: Path, seed: int | None) -> None:
        command = [program(), "act", f"--policy={policy}", *([] if seed is None else [f"--seed={seed}"])]
        pipe = subprocess.PIPE
        # In a session of its own, it outlives a Ctrl-C that the caller handles.
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        self.stop = weakref.finalize(self, end, self.process)

    def ask(self, line: str) -> dict[str, Any]:
        process = self.process
        assert process.stdin and process.stdout and process.stderr
        try:
            process.stdin.write(line.encode() + b"\n")
            process.stdin.flush()
        except BrokenPipeError:
            pass  # it has ended, and its message is read below
        answer = process.stdout.readline()
        if not answer:
            message = process.stderr.read().decode(errors="replace").strip().removeprefix(ERROR)
            raise PlannerError(message or f"planner act ended with status {process.wait()}")
        reply: dict[str, Any] = json.loads(answer.decode())
        return reply


def end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()
