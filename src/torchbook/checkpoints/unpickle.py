"""Read a pickle as data.

A pickle is a program for a small stack machine, and `pickle.load` imports and calls whatever it
names. This machine builds only numbers, strings and containers. An import or a call is merely
written down, so a checkpoint can be read even if it holds objects of classes that are not here.
"""

import pickletools
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Name:
    """An import that was not made, such as `torch.FloatStorage`."""

    dotted: str


@dataclass(eq=False, repr=False)
class Call:
    """A call that was not made, and what the pickle went on to put into its result."""

    function: str
    arguments: tuple[Any, ...]
    state: Any = None
    items: dict[Any, Any] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Reference:
    """Something kept outside the pickle. In a `.pt` file, a storage."""

    identifier: Any


_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT"),
    *("STRING", "BINSTRING", "SHORT_BINSTRING", "BINBYTES", "SHORT_BINBYTES", "BINBYTES8"),
    *("UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8", "BYTEARRAY8", "NONE"),
}
_SHORT_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_DICTS = {"collections.OrderedDict", "collections.defaultdict"}


def unpickle(data: bytes) -> Any:
    """The value that `data` describes. Raises ValueError if it is not a well-formed pickle."""
    machine = _Machine()
    for opcode, argument, position in pickletools.genops(data):
        try:
            machine.step(opcode.name, argument)
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"{opcode.name} makes no sense at byte {position}") from None
    return machine.result


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self.below_marks: list[list[Any]] = []
        self.memo: dict[int, Any] = {}
        self.result: Any = None

    def step(self, opcode: str, argument: Any) -> None:
        match opcode:
            case "PUT" | "BINPUT" | "LONG_BINPUT":
                self.memo[argument] = self.stack[-1]
            case "MEMOIZE":
                self.memo[len(self.memo)] = self.stack[-1]
            case "MARK":
                self.below_marks.append(self.stack)
                self.stack = []
            case "POP":
                self.pop(1) if self.stack else self.pop_marked()
            case "POP_MARK":
                self.pop_marked()
            case "APPEND" | "APPENDS" | "ADDITEMS":
                values = self.pop(1) if opcode == "APPEND" else self.pop_marked()
                if not isinstance(self.stack[-1], Call):
                    list.extend(self.stack[-1], values)
            case "SETITEM" | "SETITEMS":
                values = self.pop(2) if opcode == "SETITEM" else self.pop_marked()
                _set_items(self.stack[-1], values)
            case "BUILD":
                state = self.stack.pop()  # for a state dict this is `_metadata`, which is dropped
                if isinstance(self.stack[-1], Call):
                    self.stack[-1].state = state
            case "STOP":
                self.result = self.stack.pop()
            case "PROTO" | "FRAME":
                pass
            case _:
                value = self.make(opcode, argument)
                self.stack.append(value)

    def make(self, opcode: str, argument: Any) -> Any:
        if opcode in _LITERALS:
            return argument
        if opcode in _SHORT_TUPLES:
            return tuple(self.pop(_SHORT_TUPLES[opcode]))
        match opcode:
            case "GET" | "BINGET" | "LONG_BINGET":
                return self.memo[argument]
            case "NEWTRUE" | "NEWFALSE":
                return opcode == "NEWTRUE"
            case "TUPLE":
                return tuple(self.pop_marked())
            case "EMPTY_LIST" | "EMPTY_SET":
                return []
            case "LIST" | "FROZENSET":
                return self.pop_marked()
            case "EMPTY_DICT" | "DICT":
                return _set_items({}, self.pop_marked() if opcode == "DICT" else [])
            case "GLOBAL":
                return Name(argument.replace(" ", "."))
            case "STACK_GLOBAL":
                return Name(".".join(self.pop(2)))
            case "BINPERSID":
                return Reference(self.stack.pop())
            case "REDUCE" | "NEWOBJ" | "NEWOBJ_EX":
                function, arguments, *_ = self.pop(3 if opcode == "NEWOBJ_EX" else 2)
                return _call(function, arguments)
        raise ValueError(opcode)

    def pop(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def pop_marked(self) -> list[Any]:
        marked, self.stack = self.stack, self.below_marks.pop()
        return marked


def _call(function: object, arguments: object) -> Any:
    if not isinstance(arguments, tuple):
        raise TypeError("arguments")
    name = function.dotted if isinstance(function, Name) else "object"
    if name == "torch.jit._pickle.restore_type_tag":  # libtorch wraps its containers in this
        return arguments[0]
    return {} if name in _DICTS else Call(name, arguments)


def _set_items(target: Any, flat: list[Any]) -> Any:
    items = target.items if isinstance(target, Call) else target
    for key, value in zip(flat[::2], flat[1::2], strict=True):
        # Only strings and small integers can name an entry. Other keys are never hashed, because
        # hashing a deeply nested tuple overflows the interpreter's stack.
        usable = type(key) is str or (type(key) is int and abs(key) < 2**63)
        dict.__setitem__(items, key if usable else object(), value)
    return target
