from ...practice import ERROR, Predictions

PREDICTIONS = Predictions(__file__)

PREDICTIONS.add(
    "shallow_module",
    "The copy is given a whole new bias, and nothing is written in place. What is the original's?",
    {
        "0.0": "That would hold if `bias` were an ordinary attribute. A module keeps its "
        "parameters in a dictionary, and `copy.copy` did not copy the dictionary.",
        "1.0": "`copy.copy` makes a new module that holds the same dictionary of parameters. The "
        "assignment changed an entry of that dictionary, for both modules.",
        ERROR: "A parameter may be replaced by another, and torch cannot tell who else looks.",
    },
)
PREDICTIONS.add(
    "best_weights",
    "The state is saved while the bias is 1, and loaded after it has become 5. What is it now?",
    {
        "1.0": "That would need `best` to have memory of its own. `.copy()` makes a new "
        "dictionary of the same tensors.",
        ERROR: "Every key and shape matches, so there is nothing for torch to object to.",
        "5.0": "The tensors of a state dict are views of the model's memory, so `best` became 5 "
        "along with the model. Loading it copies each tensor onto itself.",
    },
)
PREDICTIONS.add(
    "copied_closure",
    "The deep copy has a `scale` of its own. Which one does its function use?",
    {
        "2": "The function holds the module, not the number, and reads `scale` at each call.",
        "3": "`deepcopy` does not copy functions. The twin has the very same function, and that "
        "still holds the original as `net`.",
        "5": "That would need `deepcopy` to rebuild the function around the twin. It does so "
        "for a bound method, but it hands on a plain function as it is.",
    },
)
PREDICTIONS.add(
    "shared_blend",
    "A value is blended halfway toward itself, in place. What does the online network hold now?",
    {
        "6.0": "`mul_` halves the one tensor to 4. `add_` then reads that 4 as the online value, "
        "and adds half of it.",
        "8.0": "The formula gives `0.5 * 8 + 0.5 * 8`. But it is run in two steps, and the first "
        "has changed `online` before the second reads it.",
        "4.0": "That is the value after `mul_`. `add_` still adds half of it.",
    },
)
PREDICTIONS.add(
    "copied_module",
    "This time C++ copies the module itself, member by member. What is the original's bias?",
    {
        "0": "The members were copied, but each member is a handle. A copy of a handle leads to "
        "the same tensor.",
        ERROR: "Modules have a copy constructor, so this compiles and runs.",
        "1": "`b` is a second module, whose members are copies of the handles in `a`. The write "
        "goes through one of them to the only bias there is.",
    },
)
PREDICTIONS.add(
    "short_bias",
    "A saved bias of one element is copied into a bias of three. What is the sum?",
    {
        "7": "`copy_` never fills only part of a tensor, and never resizes it.",
        "21": "`copy_` broadcasts, as `+` does. The one value is written to all three places, "
        "and a checkpoint of the wrong model loads without a word.",
        ERROR: "Two elements into three would throw. One element broadcasts to any shape.",
    },
)
