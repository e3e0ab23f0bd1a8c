"""Put a prediction to the reader: first the guess, and only then the answer."""

from string import ascii_lowercase

import ipywidgets

from .. import cpp
from ..display.picture import BLUE, GREEN, GREY, RED, VIOLET, Picture, card, listing, paragraph
from ..display.widgets import Live
from . import progress
from .prediction import ERROR, Prediction


def ask(prediction: Prediction) -> Live:
    options = list(prediction.options)
    posed = [paragraph(prediction.question), listing(prediction.code)]
    heading = "Predict (C++)" if prediction.file.suffix == ".cpp" else "Predict"
    result = ipywidgets.HTML()
    buttons = [
        ipywidgets.Button(description=_one_line(option), layout={"width": "auto"})
        for option in options
    ]

    def close(guess: str, answer: str) -> None:
        result.value = reveal(prediction, guess, answer)._repr_html_()
        for option, button in zip(options, buttons, strict=True):
            button.disabled = True
            button.icon = "check" if option == answer else "times" if option == guess else ""

    def choose(button: ipywidgets.Button) -> None:
        if button.disabled:  # a second click, made while the first was running
            return
        result.value = paragraph("Running the code ...")._repr_html_()
        guess = options[buttons.index(button)]
        try:
            close(guess, _settle(prediction, guess))
        except (cpp.CompileError, cpp.RunError) as error:
            result.value = card(GREY, "This could not be run", paragraph(str(error)))._repr_html_()

    for button in buttons:
        button.style.font_family = "var(--jp-code-font-family)"
        button.layout.margin = "4px 8px 4px 0"
        button.on_click(choose)
    if earlier := progress.read()["predictions"].get(prediction.id):
        close(earlier["guess"], earlier["answer"])
    question = ipywidgets.HTML(card(VIOLET, heading, *posed)._repr_html_())
    row = ipywidgets.Box(buttons, layout={"flex_flow": "row wrap", "margin": "0 2px"})
    lettered = (
        f"({letter}) {_quoted(option)}" for letter, option in _by_letter(prediction).items()
    )
    still = card(VIOLET, heading, *posed, paragraph("\n".join(lettered)))
    return Live(ipywidgets.VBox([question, row, result]), still)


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
    folded = f"<details><summary>The other options</summary>{rest.html}</details>"
    body += [Picture(folded, rest.text)] if rest.text else []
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
