from ...practice import ERROR, Predictions

PREDICTIONS = Predictions(__file__)

PREDICTIONS.add(
    "saved_slice",
    "One row of ten is saved. About how many kilobytes is the file?",
    {
        "0": "Zeros would compress to almost nothing, but torch stores its records uncompressed.",
        "100": "That is the size of the row. But the row is a view, and what goes into the file "
        "is the block of memory behind it.",
        "1000": "The row is a view of the table's memory. `torch.save` writes that whole block, "
        "and notes the row's offset, shape and strides in the pickle.",
    },
)
PREDICTIONS.add(
    "load_other_shape",
    "A layer with 5 outputs is saved, and loaded into one with 3. What shape is its weight now?",
    {
        "[5, 2]": "`torch::load` compares no shapes. It points each parameter at the memory that "
        "it read from the file, and the shape comes along.",
        "[3, 2]": "That would need it to write into the weight's own memory, as `copy_` does.",
        ERROR: "Python's `load_state_dict` would refuse. `torch::load` checks only that each name "
        "is in the file.",
    },
)
PREDICTIONS.add(
    "json_round_trip",
    "A float64 goes through JSON and back. What is the text, and does the value survive?",
    {
        "[0.1] True": "The text loses nothing, but it does not say float64, so `torch.tensor` "
        "falls back on its default dtype.",
        "[0.1] False": "The text is exact, but holds no dtype. `torch.tensor` makes a float32, "
        "and the nearest float32 to 0.1 is 0.10000000149.",
        "[0.10000000149011612] True": "That is how a float32 0.1 is written. Python writes the "
        "shortest text that reads back as the same float64, and here that is `0.1`.",
    },
)
PREDICTIONS.add(
    "raw_transpose",
    "The rows of `t` are `0 3`, `1 4` and `2 5`. What would a writer that uses `data_ptr` save?",
    {
        "0 1 2 3 4 5": "`data_ptr` points into memory, and knows nothing of strides. Transposing "
        "swapped the strides and moved no number.",
        "0 3 1 4 2 5": "That is `t` read row by row, which is what the reader expects. Memory has "
        "that order only if the tensor is contiguous.",
        ERROR: "`data_ptr` checks the dtype, but not the layout.",
    },
)
PREDICTIONS.add(
    "tied_safetensors",
    "One tensor is saved under two names, as tied weights are. Which names come back?",
    {
        "['embed', 'head']": "That would need the library to write the values twice. It will not "
        "do that unasked, because the two would come back untied.",
        "['embed']": "`save_model` drops a name like this. `save` does not choose for you.",
        ERROR: "Each name in the header has bytes of its own, so the format cannot say that two "
        "names are one tensor. The library refuses, sooner than lose the tie in silence.",
    },
)
PREDICTIONS.add(
    "traced_dropout",
    "A new module is in training mode. It is traced, and then `eval()` is called. Which values "
    "come out?",
    {
        "[1.0]": "The original module would give this, as its `forward` reads `self.training` on "
        "every call. The trace read it once.",
        "[0.0, 2.0]": "The trace recorded a dropout with `train=True` as a constant. `eval()` "
        "sets a flag that the recorded program never reads.",
        ERROR: "A traced module accepts `eval()`, which is what makes this hard to notice.",
    },
)
