"""Lesson 3's widgets. They write real files, and read them back."""

import tempfile
import time
from pathlib import Path

import ipywidgets
import torch

from ...checkpoints import load_state
from ...display.picture import Picture, listing, paragraph, stack
from ...display.plots import figure, picture
from ...display.widgets import Live, explorer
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
    counts = [(f"{count:,}", count) for count in (1_000, 10_000, 100_000, 400_000)]
    controls = {
        "values": ipywidgets.Dropdown(options=counts, value=100_000),
        "tensors": ipywidgets.Dropdown(options=[1, 10, 100, 1000], value=10),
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
    data[byte] ^= _FLIPPED_BIT * flip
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
                times.append(min(_milliseconds(format, path, state) for _ in range(3)))
    panels = [("file size, as a multiple of the memory", sizes)]
    panels += [("load time in ms, best of three", times)] * timed
    return _bars(panels)


def _milliseconds(format: str, path: Path, state: files.State) -> float:
    start = time.perf_counter()
    files.load(format, path, state)
    return 1000 * (time.perf_counter() - start)


def _bars(panels: list[tuple[str, list[float]]]) -> Picture:
    with figure(len(panels), width=4 * len(panels), height=2.2, squeeze=False) as (fig, axes):
        fig.subplots_adjust(left=0.25 / len(panels), wspace=0.4)
        said = []
        for panel, (label, amounts) in zip(axes[0], panels, strict=True):
            panel.bar_label(panel.barh(files.FORMATS, amounts), fmt="%.2f", padding=3)
            panel.set(xlabel=label, xlim=(0, 1.25 * max(amounts)))
            panel.invert_yaxis()
            each = ", ".join(f"{f} {a:.2f}" for f, a in zip(files.FORMATS, amounts, strict=True))
            said.append(f"{label.capitalize()}: {each}.")
        return picture(fig, " ".join(said))
