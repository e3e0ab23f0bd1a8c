"""Lesson 3's widgets. They write real files, and read them back."""

import tempfile
import time
from pathlib import Path

import ipywidgets
import torch

from torchbook import load_state
from torchbook.lab.kit import BLUE, Live, Picture, explorer, listing, paragraph, stack, svg

from . import files
from .hexdump import hexdump

_WEIGHTS = {"x": lambda x: x, "x.t()": torch.t, "x[1]": lambda x: x[1]}
_DTYPES = ["float32", "bfloat16", "float64"]
_FLIPPED_BIT = 0x01


def file_bytes() -> Live:
    """Walk through a small checkpoint byte by byte, and see what one flipped bit does."""
    format = ipywidgets.Dropdown(options=files.FORMATS)
    weight = ipywidgets.Dropdown(options=list(_WEIGHTS), description="weight is")
    dtype = ipywidgets.Dropdown(options=_DTYPES)
    byte = ipywidgets.IntSlider(layout={"width": "620px"})

    def fit_slider(change: object = None) -> None:
        """Start on a value of `weight`, which in a .pt file is hard to find by dragging."""
        state = _small_state(weight.value, dtype.value)
        data = files.encode(format.value, state)
        values = [p for p in files.parts(format.value, data, state) if p.role == "values"]
        start = max(part.start for part in values if "`weight`" in part.meaning)
        byte.max = len(data) - 1
        byte.value = len(data) - len(data[start:].lstrip(b"["))

    for control in (format, weight, dtype):
        control.layout.width = "200px"
        control.observe(fit_slider, "value")
    fit_slider()
    flip = ipywidgets.Checkbox(description="flip a bit of this byte", indent=False)
    return explorer(_explore, format=format, weight=weight, dtype=dtype, byte=byte, flip=flip)


def formats() -> Live:
    """Save one state in each format, and measure the files' sizes and load times."""
    counts = [(f"{count:,}", count) for count in (2_000, 10_000, 50_000)]
    controls = {
        "values": ipywidgets.Dropdown(options=counts, value=50_000),
        "tensors": ipywidgets.Dropdown(options=[1, 10, 50, 200], value=10),
        "dtype": ipywidgets.Dropdown(options=_DTYPES),
    }
    for control in controls.values():
        control.layout.width = "200px"
    live = explorer(_measure, **controls)
    still = _measure(**{name: control.value for name, control in controls.items()}, timed=False)
    caption = "A still of a widget, with sizes only. Run the cell to time the loads."
    return Live(live.widget, stack(paragraph(caption), still))


def _small_state(weight: str, dtype: str) -> files.State:
    x = torch.arange(6, dtype=getattr(torch, dtype)).view(2, 3)
    return {"weight": _WEIGHTS[weight](x), "steps": torch.tensor(20)}


def _explore(format: str, weight: str, dtype: str, byte: int, flip: bool) -> Picture:
    state = _small_state(weight, dtype)
    data = bytearray(files.encode(format, state))
    parts, byte = files.parts(format, bytes(data), state), min(byte, len(data) - 1)
    if flip:
        data[byte] ^= _FLIPPED_BIT
    code = f"x = torch.arange(6, dtype=torch.{dtype}).view(2, 3)\n"
    code += f'state = {{"weight": {weight}, "steps": torch.tensor(20)}}'
    return stack(listing(code), hexdump(bytes(data), parts, byte), _read_back(format, data, state))


def _read_back(format: str, data: bytearray, state: files.State) -> Picture:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_bytes(data)
        try:
            loaded = files.load(format, path, state) if format == "raw bytes" else load_state(path)
        except ValueError as error:
            return paragraph(f"The reader refuses: {str(error).partition(f'{path}')[2][3:]}")
    shown = ", ".join(f"{name} = {loaded[name].tolist()}" for name in sorted(loaded, reverse=True))
    same = {n: t.tolist() for n, t in loaded.items()} == {n: t.tolist() for n, t in state.items()}
    return paragraph(f"It loads {'as saved' if same else 'without complaint, changed'}: `{shown}`")


def _measure(values: int, tensors: int, dtype: str, timed: bool = True) -> Picture:
    generator = torch.Generator().manual_seed(0)
    rows = torch.randn(tensors, values // tensors, generator=generator).to(getattr(torch, dtype))
    state = {f"layer{i}.weight": row.clone() for i, row in enumerate(rows)}
    sizes, times = [], []
    with tempfile.TemporaryDirectory() as folder:
        for index, format in enumerate(files.FORMATS):
            path = Path(folder, str(index))
            sizes.append(path.write_bytes(files.encode(format, state)) / rows.nbytes)
            if timed:
                times.append(min(_milliseconds(format, path, state) for _ in range(2)))
    bars = _bars("File size, as a multiple of the memory", sizes)
    return stack(bars, _bars("Load time in ms, best of two", times)) if timed else bars


def _milliseconds(format: str, path: Path, state: files.State) -> float:
    start = time.perf_counter()
    files.load(format, path, state)
    return 1000 * (time.perf_counter() - start)


def _bars(title: str, amounts: list[float]) -> Picture:
    shapes, said = [svg.label(0, 14, title, bold=True, code=False)], []
    for row, (format, amount) in enumerate(zip(files.FORMATS, amounts, strict=True)):
        y, width = 38 + 22 * row, round(380 * amount / max(amounts))
        shapes.append(svg.label(82, y, format, anchor="end", code=False))
        shapes.append(svg.box(90, y - 8, width, 16, BLUE, fill=0.6, radius=2))
        shapes.append(svg.label(98 + width, y, f"{amount:.2f}"))
        said.append(f"{format} {amount:.2f}")
    text = f"{title}: {', '.join(said)}."
    return Picture(svg.drawing(540, 124, shapes, text), text)
