"""What each prediction prints, recorded so that publishing runs no code and needs no compiler.

`torchbook verify` records them, beside the predictions. A snippet that has changed since is run.
"""

import hashlib
import json
from pathlib import Path

from ..lab import cpp
from ..lab.course import Lesson
from ..lab.practice.prediction import Prediction
from ..support import files
from . import book


def recorded(prediction: Prediction) -> str | None:
    file = _file(prediction)
    return json.loads(file.read_bytes()).get(_key(prediction)) if file.exists() else None


def outcome(prediction: Prediction) -> str:
    if (printed := recorded(prediction)) is not None:
        return printed
    try:
        return prediction.outcome()
    except cpp.NoCompiler as error:
        raise book.WorkbookError(
            f"{prediction.file.name} has changed since its answer was recorded, so it has to be "
            f"run. {error}"
        ) from None


def record(lesson: Lesson) -> list[str]:
    """Run the lesson's predictions. Return a fault for each whose outcome is not an option."""
    ran = [(prediction, prediction.outcome()) for prediction in lesson.predictions.values()]
    if ran:
        text = json.dumps({_key(prediction): printed for prediction, printed in ran}, indent=1)
        files.write_text(text + "\n", _file(ran[0][0]))
    return [
        f"{prediction.file}: its code gives {printed!r}, which is none of its options."
        for prediction, printed in ran
        if printed not in prediction.options
    ]


def _file(prediction: Prediction) -> Path:
    return prediction.file.with_name("outcomes.json")


def _key(prediction: Prediction) -> str:
    return f"{prediction.id} {hashlib.sha256(prediction.source.encode()).hexdigest()[:16]}"
