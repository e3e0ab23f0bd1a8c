"""What the text of a notebook's code cell says about it."""

import re
import symtable
import warnings

from IPython.core.inputtransformer2 import TransformerManager

_PYTHON_CHECK = r"""(?m)^[^#\n]*\bcheck\(\s*(?:id\s*=\s*)?["']([\w-]+)["']"""
_CPP_CHECK = r"""\A\s*%%cpp\b.*--check[ =]+["']?([\w-]+)"""


def is_set_up(source: str) -> bool:
    """Whether this is the code that opens a part, with the imports and definitions it needs."""
    return "%load_ext torchbook" in source


def is_cpp(source: str) -> bool:
    return source.lstrip().startswith("%%cpp")


def checked_in(source: str) -> list[str]:
    """The ids of the exercises that the cell checks."""
    return re.findall(_CPP_CHECK if is_cpp(source) else _PYTHON_CHECK, source)


def asked_in(source: str) -> str | None:
    """The id of the prediction, if the cell does nothing but ask one."""
    found = re.fullmatch(r"""tb\.predict\(["'](\w+)["']\)""", source.strip())
    return found[1] if found else None


def defined_by(source: str) -> set[str]:
    """The names that the cell binds. A C++ definition is given as `--use NAME`."""
    line, _, body = source.lstrip().partition("\n")
    if is_cpp(source):
        kept = re.findall(r"\s--(?:define|check)[ =]+(\w+)", line)
        return {*re.findall(r"\s(?:-o|--output)[ =]*(\w+)", line), *(f"--use {k}" for k in kept)}
    try:
        with warnings.catch_warnings(action="ignore"):
            python = TransformerManager().transform_cell(body if line[:2] == "%%" else source)
            symbols = symtable.symtable(python, "cell", "exec").get_symbols()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
