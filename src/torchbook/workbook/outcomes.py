"""What each prediction prints, recorded so that publishing runs no code and needs no compiler.

`python -m torchbook.workbook.outcomes` records them again. A snippet that has changed since is run.
"""

import hashlib
import json
from pathlib import Path

from ..lab import course, cpp
from ..lab.practice.prediction import Prediction
from ..support import files
from . import book

FILE = Path(__file__).with_suffix(".json")


def outcome(prediction: Prediction) -> str:
    recorded = json.loads(FILE.read_bytes())
    if _key(prediction) in recorded:
        return recorded[_key(prediction)]
    try:
        return prediction.outcome()
    except cpp.NoCompiler as error:
        raise book.WorkbookError(
            f"{prediction.file.name} has changed since its answer was recorded, so it has to be "
            f"run. {error}"
        ) from None


def run_all() -> dict[str, str]:
    return {
        _key(prediction): prediction.outcome()
        for lesson in course.all_lessons()
        for prediction in lesson.predictions.values()
    }


def _key(prediction: Prediction) -> str:
    return f"{prediction.id} {hashlib.sha256(prediction.source.encode()).hexdigest()[:16]}"


if __name__ == "__main__":
    files.write_text(json.dumps(run_all(), indent=1) + "\n", FILE)
