from ...practice import ERROR, Predictions

PREDICTIONS = Predictions(__file__)

PREDICTIONS.add(
    "rebind",
    "Two lines add one to `b`. What has become of `a`?",
    {
        "[0.0, 0.0]": "That would need `b = a` to copy. It only gives the tensor a second name.",
        "[1.0, 1.0]": "`b += 1` writes into the tensor that both names refer to. `b = b + 1` "
        "makes a new tensor and moves the name `b` to it, which `a` never sees.",
        "[2.0, 2.0]": "That would need `b = b + 1` to write in place. `b + 1` is a new tensor, "
        "and `=` only moves the name.",
    },
)
PREDICTIONS.add(
    "swap",
    "This is how Python swaps two items of a list. What does it do to a tensor?",
    {
        "[20, 10]": "A list would give this, as it hands out the items themselves. A tensor hands "
        "out views of its places, and the first write changes what one of them sees.",
        "[10, 10]": "The targets are assigned from left to right, so it is the 10 that is lost.",
        "[20, 20]": "The right side is two views, not two numbers. `x[0]` is overwritten with 20, "
        "and the view of `x[0]`, which now sees 20, is then written to `x[1]`.",
    },
)
PREDICTIONS.add(
    "reshape_twice",
    "Each of two lines flattens `x` and adds to the result. Which additions reach `x`?",
    {
        "0.0": "That would need `reshape` always to copy. It returns a view whenever it can.",
        "1.0": "`x` can be read as six elements one step apart, so the first `reshape` is a view. "
        "No single stride reads `x.t()` in order, so the second copies, and the 10 is lost.",
        "11.0": "That would need `reshape` never to copy. It copies when no stride fits.",
        ERROR: "`view` raises when no stride fits. `reshape` copies instead, and says nothing.",
    },
)
PREDICTIONS.add(
    "clone_gradient",
    "The loss is computed from the clone alone. What gradient does the original get?",
    {
        "None": "That would need the clone to be cut off from `w`, which is the job of `detach`.",
        "tensor([0., 0.])": "A tensor that no gradient reaches keeps `None`, not zeros. And one "
        "does reach `w`.",
        "tensor([3., 3.])": "`clone` gives new memory, but autograd records it like any other "
        "operation, and sends the gradient back through it to `w`.",
    },
)
PREDICTIONS.add(
    "const_handle",
    "`a` is `const`, and `b` is a C++ copy of it. What does this print?",
    {
        "0": "`const` protects the handle from being pointed elsewhere, not the numbers.",
        "1": "A `std::vector` would be copied by `b = a`. A `Tensor` is a handle, so both "
        "additions land in the same memory.",
        "2": "`b = a` copies the handle, and `const` only stops `a` from being pointed at "
        "another tensor. Both additions land in the same memory.",
        ERROR: "It compiles: `add_` is a `const` member, as it leaves the handle as it was.",
    },
)
PREDICTIONS.add(
    "assign_parameters",
    "Two layers start with different random weights. Are they equal after this loop?",
    {
        "different": "`parameters()` returns a new vector of handles. The assignment points one "
        "of those handles at the clone, and then the vector is thrown away. `b` never knew.",
        "equal": "The right side is a perfect copy. But the left side is a handle in a vector "
        "that `parameters()` has only just built, and that is gone at the semicolon.",
        ERROR: "It is legal C++, and libtorch has no way to notice.",
    },
)
