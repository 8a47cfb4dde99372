"""The tab's estimate of a run's time, from a trial in a process of its own."""

import json
import subprocess
from dataclasses import asdict, replace
from typing import Any

from charcnn.errors import UserError
from charcnn.training import background
from charcnn.training.failures import NO_MEMORY
from charcnn.training.run import Run
from charcnn.ui.trainer import look

WAITING = look.paragraph("Timing a few steps…", "faint")


class Timing:
    def __init__(self) -> None:
        self.found: dict[str, dict[str, Any]] = {}  # by description
        self.trials: dict[str | None, tuple[str, subprocess.Popen[bytes]]] = {}  # by browser tab

    def of(self, run: Run, visitor: str | None) -> str:
        described = _described(run)
        if described not in self.found:
            trial = background.estimate(described)
            self.trials[visitor] = described, trial
            output, _ = trial.communicate()
            if not self.trials.pop(visitor, None):  # it was dropped
                return WAITING
            found = json.loads(output) if output else {"problem": NO_MEMORY}
            if "problem" in found:
                raise UserError(found["problem"])
            self.found[described] = found
        found = self.found[described]
        about = "Roughly" if found["rough"] else "About"
        return look.paragraph(f"{about} {look.duration(found['seconds'])} on {found['hardware']}.")

    def keep_only(self, run: Run | None, visitor: str | None) -> None:
        """Drop a trial of other settings, or its time would be shown beside the new ones."""
        described, trial = self.trials.get(visitor, ("", None))
        if trial and (run is None or described != _described(run)):
            self.trials.pop(visitor, None)
            trial.kill()


def _described(run: Run) -> str:
    return json.dumps(asdict(replace(run, name=None, seed=0)))
