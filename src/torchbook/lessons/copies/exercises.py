from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ...memory import relation
from ...practice import Exercises, require
from ...practice.expecting import explaining, tensor_of

EXERCISES = Exercises(__file__)
Answer = Callable[..., Any]


@EXERCISES.python(
    "windows",
    title="Sliding windows without a copy",
    hints=[
        "In the widget, try 4 rows, 3 columns and both strides 1. What does each row read?",
        "The next row starts one element of `signal` later, and so does the next column. But one "
        "element of `signal` is `signal.stride(0)` places of memory, which is not always 1.",
        "There are `len(signal) - width + 1` rows. Left out, the offset is that of `signal`.",
    ],
    explanation="Both strides are one step of `signal`, so neighbouring rows read the same "
    "memory, and a million windows cost no more than the signal does. `signal.unfold(0, width, 1)` "
    "builds this same view. Treat it as read-only: one write would change several windows.",
)
def windows(answer: Answer) -> None:
    memory = torch.randn(40)
    cases = [
        (memory[:6], 3, "The shape is right, but row `i` should be `signal[i : i + width]`."),
        (memory[:9], 2, "It works for one width only. Row `i` should be `signal[i : i + width]`."),
        (memory[:4], 4, "With a width as long as the signal, the one row should be the signal."),
        (
            memory[5:12],
            3,
            "It fails on a signal such as `x[5:]`, whose first element is not the first in "
            "memory. Keep the offset that `signal` has.",
        ),
        (
            memory[::3],
            4,
            "It fails on a signal such as `x[::3]`, whose elements lie 3 apart in memory. Both "
            "of your strides have to allow for `signal.stride(0)`.",
        ),
    ]
    for signal, width, mistake in cases:
        expected = signal.unfold(0, width, 1).clone()
        given = f" for {len(signal)} elements and a width of {width}"
        result = tensor_of(answer(signal, width), expected.shape, given=given)
        require(result.equal(expected), mistake)
        require(
            relation(result, signal) == "overlap",
            "The values are right, but they are a copy in new memory. Describe the windows with "
            "a shape and strides over the memory that `signal` already has.",
        )


@EXERCISES.python(
    "shuffled",
    title="Shuffle without losing rows",
    hints=[
        "The clone protects the caller, but the swaps inside `random.shuffle` still go through "
        "views. Shuffle something that is not a tensor.",
        "`torch.randperm(len(data))` is a random order of the row numbers. Index with it.",
    ],
    explanation="Indexing with a tensor of row numbers reads from the old memory and writes to "
    "new, so no row is overwritten before it has been read. Every sampler in lesson 5 works this "
    "way: it shuffles indices, and never the data.",
)
def shuffled(answer: Answer) -> None:
    for data in [torch.randperm(30), torch.randn(25, 3), torch.randn(20, 2, 2)]:
        before = data.clone()
        rows = before.tolist()
        first, second = (tensor_of(answer(data), data.shape).tolist() for _ in range(2))
        require(data.equal(before), "The caller's tensor changed. Leave it in its order.")
        require(
            all(row in rows for row in first),
            "The result has rows that were not in the data. Move whole rows, not their elements.",
        )
        kept = sum(row in first for row in rows)
        require(
            kept == len(rows),
            f"Only {kept} of the {len(rows)} rows are left, and some appear twice. Each row must "
            "be taken exactly once, and read before anything overwrites it.",
        )
        require(first != rows, "The rows came back in their old order.")
        steps = np.diff([rows.index(row) for row in first])
        require((steps == 1).mean() < 0.7, "Most rows still follow their old neighbours.")
        require(first != second, "Two calls gave the same order. It should be random each time.")


@EXERCISES.python(
    "centred",
    title="A bug that depends on the dtype",
    hints=[
        "Try it on a float64 array and on a float32 array, and look at each array afterwards.",
        "`as_tensor` copies only when it must. Either use a call that always copies, or do not "
        "write in place.",
    ],
    explanation="`as_tensor` had to copy a float64 array to convert it, which hid the bug; a "
    "float32 array it shared. The result of a call that copies only sometimes may be "
    "someone else's memory, so read it, and do not write into it.",
)
def centred(answer: Answer) -> None:
    for dtype in (np.float64, np.int64, np.float32):
        array: np.ndarray = (np.random.rand(3, 4) * 20 + 3).astype(dtype)
        before = array.copy()
        result = tensor_of(answer(array), array.shape)
        require(
            np.array_equal(array, before),
            f"The caller's {array.dtype} array was changed. For that dtype, your tensor and the "
            "array are the same memory.",
        )
        require(
            result.dtype == torch.float32,
            f"From a {array.dtype} array the result is {result.dtype}, but it should be float32.",
        )
        require(
            np.allclose(result.detach().numpy(), before - before.mean(), atol=1e-4),
            "The array is safe, but the result is not the values minus the mean of them all.",
        )


@EXERCISES.python(
    "snapshot",
    title="A copy that shares nothing",
    hints=[
        "Two links have to be cut: the memory, and the path that gradients take.",
        "The picture above has one tensor with its own block and no dashed arrow. How was it made?",
    ],
    explanation="`detach` cuts the autograd link and `clone` makes new memory, and neither does "
    "the other's job. Either order works; detaching first saves autograd from recording a step "
    "that is about to be dropped.",
)
def snapshot(answer: Answer) -> None:
    weight = torch.nn.Parameter(torch.randn(2, 3))
    plain = [torch.randn(4, dtype=torch.float64), torch.randint(9, (3,)), torch.randn(())]
    for tensor in [weight, *plain, weight.t(), weight * 2]:
        before, needed_grad = tensor.detach().clone(), tensor.requires_grad
        mistakes = {
            "graph leaves": "`deepcopy` refuses a tensor that was computed from others, such as "
            "`weight * 2`."
        }
        with explaining(mistakes, RuntimeError):
            result = tensor_of(answer(tensor), before.shape)
        require(
            tensor.equal(before) and tensor.requires_grad == needed_grad,
            "The original changed. A snapshot should leave it as it was, still being trained.",
        )
        require(
            result.dtype == before.dtype,
            f"A {before.dtype} tensor came back as {result.dtype}. Keep the dtype.",
        )
        require(result.equal(before), "The values of your snapshot differ from the original's.")
        require(
            relation(result, tensor) == "separate",
            "The values match, but your snapshot shares memory with `tensor`, so the next "
            "optimizer step will change it too. Which call makes new memory?",
        )
        require(
            result.grad_fn is None,
            "The memory is your own, but gradients still flow from your snapshot back to "
            "`tensor`. Which call cuts that link?",
        )
        require(
            not result.requires_grad,
            "The copy is independent, but it still requires grad, so every use of it would "
            "build a graph. A snapshot is only a record.",
        )


@EXERCISES.python(
    "swap_values",
    title="Swap two parameters in place",
    hints=[
        "The names `a` and `b` belong to your function. To reach the caller, write into the "
        "memory with `copy_`, under `torch.no_grad()`.",
        "After `a.copy_(b)`, the old values of `a` are gone. Keep a real copy of them first.",
    ],
    explanation="The parameters keep their objects and their memory, so the model, the optimizer "
    "and every view go on seeing them. The spare has to be a real copy: a second name or a "
    "`detach()` would be overwritten along with `a`, as in the swap that broke `random.shuffle`.",
)
def swap_values(answer: Answer) -> None:
    for shape in [(3,), (2, 4)]:
        a, b = (torch.nn.Parameter(torch.randn(shape)) for _ in range(2))
        views = a.detach(), b.detach()
        old_a, old_b = (view.clone() for view in views)
        mistakes = {
            "leaf Variable": "Autograd refused a write into a parameter. Say that it is not "
            "part of the computation, with `torch.no_grad()`."
        }
        with explaining(mistakes, RuntimeError):
            answer(a, b)
        require(
            not (a.equal(old_a) and b.equal(old_b)),
            "The caller's parameters are as they were. Assigning to `a` or `b` only moves your "
            "function's own names.",
        )
        require(
            not a.equal(b),
            "Both parameters now hold the same values. One of them was overwritten before its "
            "values were safe in memory of their own.",
        )
        require(
            torch.allclose(a, old_b, atol=1e-5) and torch.allclose(b, old_a, atol=1e-5),
            "The values changed, but are not swapped.",
        )
        require(
            relation(a, views[0]) == relation(b, views[1]) == "overlap",
            "The values are swapped, but by pointing the parameters at other memory. A view or a "
            "state dict taken earlier still sees the old values. Write into the memory they have.",
        )
        require(a.requires_grad and b.requires_grad, "A parameter no longer requires grad.")


EXERCISES.cpp(
    "with_row",
    title="Change a row of a copy",
    hints=[
        "There are two mistakes. Was `matrix` copied when it was passed by value? And does "
        "`target = row` write anything?",
        "Start from `matrix.clone()`. Then assign to `result[i]` directly, or use `copy_`.",
    ],
    explanation="Passing a `Tensor` by value copies the handle, so only `clone()` protects the "
    "caller. And `=` on a named handle only points it elsewhere: to write, assign to the "
    "temporary `result[i]`, or say what you mean with `copy_`.",
)
EXERCISES.cpp(
    "to_tensor",
    title="A tensor that outlives its buffer",
    hints=[
        "The tensor reads the vector's own buffer. What happens when the caller reuses the vector?",
        "Keep `from_blob` to describe the buffer, and then ask for memory of the tensor's own.",
    ],
    explanation="`from_blob` borrows and `clone` owns. The clone is made while the vector is "
    "still alive, and after that the vector may change or die. `contiguous()` and `to()` would "
    "not do: they copy only sometimes, and here they have no need to.",
)
EXERCISES.cpp(
    "copy_weights",
    title="Copy one network's weights into another",
    hints=[
        "Keep the two vectors in variables. Their handles lead to the modules' real tensors, so "
        "write through them, and do not assign to them.",
        "`to[i].copy_(from[i])`, with a `torch::NoGradGuard` alive.",
    ],
    explanation="The vector is temporary, but its handles lead to the real tensors, so `copy_` "
    "through them reaches the module's members and its optimizer at once. Lesson 2 starts from "
    "this function, and finds what it still misses.",
)
