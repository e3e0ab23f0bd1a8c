"""Put a prediction to the reader: first the guess, and only then the answer."""

from string import ascii_lowercase

import ipywidgets
from IPython.display import DisplayHandle

from .. import cpp
from ..display.picture import (
    BLUE,
    GREEN,
    GREY,
    MONO,
    RED,
    VIOLET,
    Picture,
    card,
    folded,
    listing,
    paragraph,
    stack,
)
from ..display.widgets import Live
from . import progress
from .prediction import ERROR, Prediction


class Question(Live):
    """A prediction's buttons. After the guess it is plain HTML, which a saved notebook keeps."""

    def __init__(self, prediction: Prediction) -> None:
        self.prediction, self.shown = prediction, DisplayHandle()
        self.is_open, self.result = True, ipywidgets.HTML()
        heading = "Predict (C++)" if prediction.file.suffix == ".cpp" else "Predict"
        posed = [paragraph(prediction.question), listing(prediction.code)]
        lettered = [f"({k}) {_quoted(option)}" for k, option in _by_letter(prediction).items()]
        buttons = [self._button(option) for option in prediction.options]
        question = ipywidgets.HTML(card(VIOLET, heading, *posed)._repr_html_())
        row = ipywidgets.Box(buttons, layout={"flex_flow": "row wrap", "margin": "0 2px"})
        still = card(VIOLET, heading, *posed, paragraph("\n".join(lettered)))
        super().__init__(ipywidgets.VBox([question, row, self.result]), still)
        if earlier := progress.read()["predictions"].get(prediction.id):
            self._close(earlier["guess"], earlier["answer"])

    def _ipython_display_(self) -> None:
        if self.is_open:
            self.shown.display(self._repr_mimebundle_(), raw=True)
        else:
            self.shown.display(self.still)

    def _button(self, option: str) -> ipywidgets.Button:
        layout = {"width": "auto", "margin": "4px 8px 4px 0"}
        button = ipywidgets.Button(description=_one_line(option), layout=layout)
        button.style.font_family = MONO  # which ipywidgets 7 ignores
        button.on_click(lambda _: self._choose(option))
        return button

    def _choose(self, guess: str) -> None:
        if not self.is_open:  # a second click, made while the first was running
            return
        self.result.value = paragraph("Running the code ...")._repr_html_()
        try:
            self._close(guess, _settle(self.prediction, guess))
            self.shown.update(self.still)
        except (cpp.CompileError, cpp.RunError) as error:
            failure = card(GREY, "This could not be run", paragraph(str(error)))
            self.result.value = failure._repr_html_()

    def _close(self, guess: str, answer: str) -> None:
        outcome = reveal(self.prediction, guess, answer)
        self.is_open, self.still = False, stack(self.still, outcome)
        self.result.value = outcome._repr_html_()


def guess_by_letter(prediction: Prediction, letter: str) -> Picture:
    options = _by_letter(prediction)
    if letter not in options:
        raise ValueError(f"guess: expected one of {', '.join(options)}, found {letter!r}")
    return reveal(prediction, options[letter], _settle(prediction, options[letter]))


def reveal(prediction: Prediction, guess: str | None, answer: str) -> Picture:
    """The answer and its reason, and the reasons against the guess and the other options."""
    outcome = "It ends in an error." if answer == ERROR else f"It prints {_quoted(answer)}."
    why = prediction.options.get(answer, "That is none of the options: your torch must differ.")
    others = {o: f"Not {_quoted(o)}. {w}" for o, w in prediction.options.items() if o != answer}
    body = [paragraph(why)]
    if guess is not None and guess in others:
        body.append(paragraph(f"You chose {_quoted(guess)}. {prediction.options[guess]}"))
    rest = paragraph("\n".join(why for option, why in others.items() if option != guess))
    if rest.text:
        body.append(folded("The other options", rest))
    if guess is None:
        return card(BLUE, outcome, *body)
    colour, opening = (GREEN, "Right.") if guess == answer else (RED, "No.")
    return card(colour, f"{opening} {outcome}", *body)


def _by_letter(prediction: Prediction) -> dict[str, str]:
    return dict(zip(ascii_lowercase, prediction.options, strict=False))


def _settle(prediction: Prediction, guess: str) -> str:
    answer = prediction.outcome()
    progress.note_guess(prediction.id, guess, answer)
    return answer


def _one_line(option: str) -> str:
    return option.replace("\n", " / ")


def _quoted(option: str) -> str:
    return option if option == ERROR else f"`{_one_line(option)}`"
