import contextlib
import io
import json
import os
import tempfile
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from ...practice import Exercises, require
from ...practice.expecting import explaining

EXERCISES = Exercises(__file__)
Answer = Callable[..., Any]
_REFUSALS = RuntimeError, TypeError, ValueError


def _same_tensor(result: Any, expected: torch.Tensor, subject: str, mistake: str) -> None:
    require(result is not None, "Your function returned `None`. Is a `return` missing?")
    require(
        isinstance(result, torch.Tensor),
        f"Expected {subject} to be a tensor, but got a {type(result).__name__}.",
    )
    require(
        result.dtype == expected.dtype,
        f"Expected the dtype of {subject} to be {expected.dtype}, but it is {result.dtype}.",
    )
    require(
        result.shape == expected.shape,
        f"Expected the shape of {subject} to be {tuple(expected.shape)}, but it is "
        f"{tuple(result.shape)}.",
    )
    require(result.equal(expected), mistake)


def _same_keys(result: Any, expected: Mapping[str, torch.Tensor]) -> None:
    require(result is not None, "Your function returned `None`. Is a `return` missing?")
    require(
        isinstance(result, Mapping),
        f"Expected a dict of tensors, but got a {type(result).__name__}.",
    )
    require(
        result.keys() == expected.keys(),
        f"Expected the keys {list(expected)}, but got {list(result)}.",
    )


def _row_order(tensor: torch.Tensor) -> bytes:
    return bytes(tensor.detach().clone(memory_format=torch.contiguous_format).untyped_storage())


@EXERCISES.python(
    "rebuild_tensor",
    title="Rebuild a tensor from its record",
    hints=[
        "First turn the whole record into a flat tensor of the right dtype, as the cell with "
        "`torch.frombuffer` did. Then lay a view over it.",
        "`memory.as_strided(shape, strides, offset)` counts in elements, as the pickle does.",
    ],
    explanation="That is nearly all that `_rebuild_tensor_v2` does. The record is a block of "
    "memory, and the pickle describes a tensor object over it. Any language that can unzip a file "
    "and follow the pickle can therefore read a `.pt` file, without Python.",
)
def rebuild_tensor(answer: Answer) -> None:
    for memory in (torch.randn(12), torch.randint(-99, 99, (12,)), torch.randn(12).bfloat16()):
        matrix = memory.view(3, 4)
        cases = [
            (matrix, f"The values are not those in the record. Read its bytes as {memory.dtype}."),
            (matrix.t(), "It fails on a transposed tensor. Use the strides."),
            (matrix[1:], "It fails on `x[1:]`. Use the offset, which counts elements, not bytes."),
            (matrix[1:, 1::2], "It fails on `x[1:, 1::2]`, which has both an offset and gaps."),
            (matrix[2, 1], "It fails on a 0-d tensor, whose shape and strides are both `()`."),
        ]
        for view, mistake in cases:
            layout = view.storage_offset(), tuple(view.shape), view.stride()
            result = answer(_row_order(memory), memory.dtype, *layout)
            _same_tensor(result, view, "the result", mistake)


class _MakesFolder:
    """Leaves a trace if whoever loads it runs the pickle's code."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, (str(self.folder),)


@EXERCISES.python(
    "weights_of",
    title="Open whichever file you are given",
    hints=[
        "Both are zip archives. Which record does one kind have, and the other lack? Its name "
        "in `namelist()` starts with a folder, as in `script/data.pkl`.",
        "If a name ends with `/constants.pkl`, use `torch.jit.load`, and ask the module that it "
        "returns for its `state_dict()`. Otherwise use `torch.load`, with its defaults.",
    ],
    explanation="The content says what a file is, and the suffix does not. `weights_only=False` "
    "would also have silenced the error, at the price of running whatever any pickle names. A "
    "TorchScript archive is a program too, so open only those that you trust.",
)
def weights_of(answer: Answer) -> None:
    layer = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2)).eval()
    parameters = [name for name, _ in layer.named_parameters()]
    wrong_reader = {
        "constants.pkl": "This file came from `torch.save`, and you gave it to `torch.jit.load`.",
        "TorchScript archives": "This file is a TorchScript archive, and you gave it to "
        "`torch.load`. Its records are in a folder, as in `script/constants.pkl`.",
    }
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path, trace = os.path.join(folder, "model.pt"), Path(folder, "ran")
        for save, saved in [
            (torch.save, layer.state_dict()),
            (torch.jit.save, torch.jit.trace(layer, torch.ones(1, 3), check_trace=False)),
        ]:
            save(saved, path)  # type: ignore[operator]
            with explaining(wrong_reader, *_REFUSALS):
                result = answer(path)
            require(
                not isinstance(result, torch.nn.Module),
                "You returned a whole module. Return its state dict.",
            )
            require(
                not isinstance(result, Mapping) or list(result) != parameters,
                "You returned only the parameters. A state dict has the buffers too.",
            )
            _same_keys(result, layer.state_dict())
            for name, tensor in layer.state_dict().items():
                _same_tensor(result[name], tensor, f"`{name}`", f"`{name}` has the wrong values.")
        torch.save({"weight": _MakesFolder(trace)}, path)
        with contextlib.suppress(Exception):
            answer(path)
        require(
            not trace.exists(),
            "Both kinds load, but given a pickle that calls a function, your function ran the "
            "code. Leave `weights_only` on.",
        )


EXERCISES.cpp(
    "export_json",
    title="The way back: write JSON in C++",
    hints=[
        "There are three faults. How often does the loop in `export_json` run? What is `size(0)` "
        "of a 0-d tensor? And what does `item<double>()` make of an integer?",
        "Let the recursion end at `t.dim() == 0`, and return a bare number there: "
        "`t.item<double>()` if `t.is_floating_point()`, and otherwise `t.item<int64_t>()`.",
    ],
    explanation="A test on one float matrix passes with all three faults in place. Ending the "
    "recursion at 0-d makes the function shorter as well as right. Test any writer on a model "
    "with BatchNorm: it has several tensors, and one of them is both 0-d and an integer.",
)
EXERCISES.cpp(
    "json_tensor",
    title="Integers that stay integers",
    hints=[
        "nlohmann has three kinds of number: unsigned, integer and float. It parses `5` as "
        "unsigned and `-1` as integer. `is_number_integer()` is true of both.",
        "A float32 holds integers exactly only up to 16,777,216, and a double up to 2**53. For "
        "an integer tensor, read each value with `get<int64_t>()`.",
    ],
    explanation="One -1, such as a padding index, turned a whole tensor into floats, and a step "
    "counter lost its last digit on the way through `float`. Guessing a dtype from the text can "
    "only ever tell integers from floats, so the next exercise writes it down.",
)


@EXERCISES.python(
    "from_json",
    title="Bring back the dtype",
    hints=[
        "`torch.Tensor(...)` always makes float32, and takes a bare integer for a size. "
        "`torch.tensor(values, dtype=...)` does neither.",
        '`getattr(torch, "int64")` is `torch.int64`. Give the dtype when you make the tensor, not '
        "afterwards. And what shape does `[]` have, if nobody says?",
    ],
    explanation="The values, the dtype and the shape are three facts, and none follows from the "
    "others. A conversion after the tensor is made comes too late, as the digits are already "
    "gone. `[shape, values, dtype]` is the layout that `tb.save_state` writes.",
)
def from_json(answer: Answer) -> None:
    def read(state: dict[str, torch.Tensor]) -> Any:
        entries = {
            name: [t.shape, t.tolist(), str(t.dtype).removeprefix("torch.")]
            for name, t in state.items()
        }
        mistakes = {"not str": "The dtype is a string here. Look it up with `getattr`."}
        with explaining(mistakes, *_REFUSALS):
            result = answer(json.dumps(entries))
        _same_keys(result, state)
        return result

    require(
        getattr(read({"steps": torch.tensor(7)})["steps"], "shape", None) != (7,),
        "The 0-d value 7 came back as a tensor of 7 elements. `torch.Tensor`, with a capital, "
        "takes a bare integer for a size.",
    )
    state = {
        "weight": torch.randn(2, 3),
        "steps": torch.tensor(2**53 + 1),
        "half": torch.randn(2).bfloat16(),
        "mask": torch.tensor([True, False]),
        "small": torch.tensor([-3, 4], dtype=torch.int8),
        "precise": torch.randn(3, dtype=torch.float64),
    }
    result = read(state)
    for name, tensor in state.items():
        narrower = "float32" if tensor.is_floating_point() else "a float"
        mistake = f"`{name}` has the right dtype, but other values. Have they passed through "
        _same_tensor(result[name], tensor, f"`{name}`", f"{mistake}{narrower} on the way?")
    require(
        getattr(read({"none": torch.empty(0, 3)})["none"], "shape", None) == (0, 3),
        "A tensor of shape (0, 3) lost its shape. An empty list cannot show it, which is why the "
        "entry has a shape of its own.",
    )


@EXERCISES.python(
    "to_bytes",
    title="The bytes of any tensor",
    hints=[
        "NumPy need not know what the bytes mean. `view(torch.uint8)` reads the same memory as "
        "bytes, whatever the dtype.",
        "That view needs a contiguous tensor with at least one dimension, outside the graph: "
        "`detach()`, `contiguous()` and `view(-1)` come first.",
    ],
    explanation="Conversion with `to` keeps the meaning as best it can and changes the bits; a "
    "`view` keeps the bits, which is what a file needs. One corner remains: a single element cut "
    "from a column counts as contiguous, yet keeps a stride that `view(torch.uint8)` refuses. "
    "`clone(memory_format=torch.contiguous_format)` covers that too.",
)
def to_bytes(answer: Answer) -> None:
    matrix = torch.randn(3, 6)
    cases = [
        (matrix, "a plain matrix", "the bytes are not those of its values."),
        (matrix.t(), "a transposed matrix", "you wrote the order of its memory, not of its rows."),
        (matrix[1], "one row of a matrix", "the bytes are not those of that row."),
        (matrix[:, 2], "one column of a matrix", "the bytes are not those of that column."),
        (torch.tensor(-20), "a 0-d int64", "the bytes are not those of its value."),
        (torch.nn.Parameter(matrix), "a parameter", "the bytes are not those of its values."),
        ((matrix * 1e6).bfloat16().t(), "bfloat16", "the values were converted to another dtype."),
        (matrix[0, :3].to(torch.float8_e4m3fn), "float8", "the bytes are not those of its values."),
    ]
    refusals = {
        "BFloat16": "NumPy has no bfloat16. Hand it the same bits under a dtype that it knows.",
        "Float8": "It fails on float8, which has one byte to an element and which NumPy lacks too. "
        "One view, as `torch.uint8`, serves every dtype.",
        "requires grad": "It fails on a parameter. Take the tensor out of the graph first.",
        "cannot be 0": "A 0-d tensor has no last dimension to stretch into bytes. Flatten it.",
        "stride(-1)": "A view as another dtype needs contiguous elements, and a transposed "
        "matrix or a column has gaps. Make it contiguous first.",
    }
    for tensor, subject, mistake in cases:
        expected = _row_order(tensor)
        with explaining(refusals, *_REFUSALS):
            result = answer(tensor)
        require(
            isinstance(result, bytes | bytearray),
            f"Expected bytes, but got a {type(result).__name__}.",
        )
        require(
            len(result) == len(expected),
            f"For {subject} there should be {len(expected)} bytes, but you gave {len(result)}. "
            "Write the tensor's own elements, in its own dtype.",
        )
        require(result == expected, f"For {subject}, {mistake}")


EXERCISES.cpp(
    "read_raw",
    title="A raw reader that checks what it can",
    hints=[
        "Use two loops. The first adds up `nbytes()`, and `TORCH_CHECK(condition, message)` throws "
        "if the total is not `bytes.size()`. Only the second writes.",
        "`memcpy` into `torch::empty(tensor.sizes(), tensor.dtype())`, which is contiguous, and "
        "then `tensor.copy_(...)` under a `torch::NoGradGuard`. `copy_` follows the strides. "
        "(`from_blob` would do too, but it takes no pointer to `const` bytes.)",
    ],
    explanation="Checking before writing leaves the model whole when the file is wrong, and "
    "`copy_` puts each value in its place whatever the layout. But the length is all that can be "
    "checked: two tensors of one size can still change places unnoticed.",
)


class _CountingFile(io.BytesIO):
    bytes_read = 0

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self.bytes_read += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        self.bytes_read += count
        return count


@EXERCISES.python(
    "read_one",
    title="Read one tensor from a large file",
    hints=[
        '`int.from_bytes(file.read(8), "little")` is the length of the header. Read that many '
        "bytes, give them to `json.loads`, and look up the name.",
        "The offsets count from the end of the header, so `file.seek(8 + length + start)`. Read "
        "`stop - start` bytes, and finish with `torch.frombuffer` and `view`.",
    ],
    explanation="Three small reads fetch one tensor from a file of any size. That is how a model "
    "too large for one machine is loaded, a part on each. A reader for strangers' files must also "
    "check the length and the offsets against the file's size, before it allocates anything.",
)
def read_one(answer: Answer) -> None:
    state = {
        "embedding": torch.randn(20_000),
        "weight": torch.randn(2, 3),
        "steps": torch.tensor(-20),
        "bias": torch.randn(5).bfloat16(),
    }
    data = safetensors.torch.save(state)
    header = "That is not the header. It follows 8 bytes that give its length, low byte first."
    count = "You read the wrong number of bytes. `data_offsets` is a start and a stop."
    mistakes = {
        "can't decode": header,
        "Expecting value": header,
        "Extra data": header,
        "multiple of element size": count,
        "invalid for input of size": count,
        "got ()": "A 0-d tensor has the shape `[]`. Pass the shape as a list, without `*`.",
    }
    for name in ["weight", "steps", "bias"]:
        file = _CountingFile(data)
        with explaining(mistakes, *_REFUSALS):
            result = answer(file, name)
        _same_tensor(
            result,
            state[name],
            f"`{name}`",
            f"`{name}` was read from the wrong place. The offsets count from the end of the "
            "header, which is 8 bytes plus its length into the file.",
        )
        require(
            file.bytes_read < len(data) / 2,
            f"The tensor is right, but you read {file.bytes_read:,} bytes to get "
            f"{state[name].nbytes}. Skip the other tensors with `file.seek`.",
        )
