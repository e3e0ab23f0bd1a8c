"""The labelled queries for the site's search, with each error's traceback made by running torch."""

import argparse
import contextlib
import copy
import json
import os
import re
import tomllib
import traceback
from pathlib import Path

import numpy
import safetensors.torch
import torch
from torch import nn

from torchbook.workbook import book
from torchbook.workbook.export import chapters
from torchbook.workbook.export.site import passages

MODULES = {module.__name__: module for module in (argparse, copy, json, numpy, os, torch)}


def raised_by(program: str, folder: Path) -> Exception:
    net = nn.Sequential(nn.Linear(4, 3), nn.Linear(3, 2))
    given = {"net": net, "x": torch.ones(2, 4), "optimizer": torch.optim.SGD(net.parameters())}
    with contextlib.chdir(folder):
        try:
            code = compile(program, "train.py", "exec")
            exec(code, {**MODULES, "nn": nn, "safetensors": safetensors, **given})
        except Exception as error:
            return error
    raise AssertionError(f"this raises nothing: {program}")


def read(name: str, folder: Path) -> dict[str, list[tuple[str, list[str]]]]:
    """Each query with its places, by its kind. The programs run in `folder`."""
    file = tomllib.loads(Path(__file__).with_name(f"queries_{name}.toml").read_text("utf-8"))
    errors = [(raised_by(program, folder), places) for program, places in file["raised"].items()]
    return {
        "typed": list(file["typed"].items()),
        "traceback": [("".join(traceback.format_exception(e)), places) for e, places in errors],
        "message alone": [(str(e).split("\n")[0], places) for e, places in errors if str(e)],
    }


def places() -> dict[str, str]:
    """The label of each link that a search can give to a notebook. A lesson opens with part 0."""
    found = {}
    for path in book.notebooks():
        cells = {c.source.partition("\n")[0]: c.id for c in book.read(path).cells}
        part = "0"
        for passage in passages.of("notebooks", chapters.read(path)):
            if opening := re.match(r"Part (\d+)|Summary", passage.heading):
                part = opening[1]
            recipe = f"recipes:{cells.get(f'## {passage.heading}')}"
            place = recipe if path.stem == "recipes" else f"{path.stem[:2]}:{part}"
            found[f"{passage.page}.html#{passage.anchor}"] = place
    return found
