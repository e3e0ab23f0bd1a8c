"""Read a pickle as data.

A pickle is a program for a small stack machine, and `pickle.load` imports and calls whatever it
names. This machine builds only numbers, strings and containers. An import or a call is merely
written down, so a checkpoint can be read even if it holds objects of classes that are not here.
"""

import pickletools
from dataclasses import dataclass, field
from typing import Any

from .common import Budget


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
    appended: list[Any] = field(default_factory=list)


class Ordered(dict[Any, Any]):
    """An OrderedDict, with its attributes in `state`."""

    state: Any = None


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
_TENSOR_MAKERS = (
    *("torch._utils._rebuild_", "torch._tensor._rebuild_", "torch.nested."),
    "torch.nn.parameter.Parameter",
)
_TENSOR_WRAPPERS = (
    *("torch._utils._rebuild_parameter", "torch._utils._rebuild_device_tensor_from_cpu_tensor"),
    "torch.nn.parameter.Parameter",
)


def is_tensor(value: Any) -> bool:
    return isinstance(value, Call) and value.function.startswith(_TENSOR_MAKERS)


def unwrapped(call: Call) -> Call:
    """The call that makes the plain tensor in a Parameter, a subclass or a tensor from XLA."""
    for _ in range(3):
        match call.arguments:
            case (Call() as inner, *_) if call.function.startswith(_TENSOR_WRAPPERS):
                call = inner
            case (Name(maker), _, tuple(passed), *_) if "_rebuild_from_type" in call.function:
                call = Call(maker, passed)
            case _:
                break
    return call


def unpickle(data: Any, budget: Budget, references: list[Reference]) -> Any:
    """The value that `data`, bytes or a stream, describes. Raises ValueError if it is damaged.

    Each reference in the pickle is added to `references`.
    """
    machine = _Machine(budget, references)
    for opcode, argument, position in pickletools.genops(data):
        budget.spend(1)
        try:
            machine.step(opcode.name, argument)
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"{opcode.name} makes no sense at byte {position}") from None
    return machine.result


class _Machine:
    def __init__(self, budget: Budget, references: list[Reference]) -> None:
        self.budget, self.references = budget, references
        self.stack: list[Any] = []
        self.below_marks: list[list[Any]] = []
        self.memo: dict[int, Any] = {}
        self.result: Any = None

    def step(self, opcode: str, argument: Any) -> None:
        match opcode:
            case "PUT" | "BINPUT" | "LONG_BINPUT":
                self.memo[argument] = self.stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                self.stack.append(self.memo[argument])
            case _ if opcode in _LITERALS:
                self.stack.append(argument)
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
                target = self.stack[-1]
                list.extend(target.appended if isinstance(target, Call) else target, values)
            case "SETITEM" | "SETITEMS":
                values = self.pop(2) if opcode == "SETITEM" else self.pop_marked()
                _set_items(self.stack[-1], values)
            case "BUILD":
                state = self.stack.pop()
                if isinstance(self.stack[-1], Call | Ordered):
                    self.stack[-1].state = state
            case "STOP":
                self.result = self.stack.pop()
            case "PROTO" | "FRAME":
                pass
            case _:
                value = self.make(opcode, argument)
                self.stack.append(value)

    def make(self, opcode: str, argument: Any) -> Any:
        if opcode in _SHORT_TUPLES:
            return tuple(self.pop(_SHORT_TUPLES[opcode]))
        match opcode:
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
                match identifier := self.stack.pop():
                    case ("module", Name() as name, *_):  # before 1.6, a class came with its source
                        return name
                self.references.append(Reference(identifier))
                return self.references[-1]
            case "REDUCE" | "NEWOBJ" | "NEWOBJ_EX":
                function, arguments, *_ = self.pop(3 if opcode == "NEWOBJ_EX" else 2)
                return self.call(function, arguments)
        raise ValueError(opcode)

    def pop(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def pop_marked(self) -> list[Any]:
        marked, self.stack = self.stack, self.below_marks.pop()
        return marked

    def call(self, function: object, arguments: object) -> Any:
        if not isinstance(arguments, tuple):
            raise TypeError("arguments")
        name = function.dotted if isinstance(function, Name) else "object"
        if name == "torch.jit._pickle.restore_type_tag":  # libtorch wraps its containers in this
            return arguments[0]
        if name not in _DICTS:
            return Call(name, arguments)
        if not arguments or not isinstance(arguments[0], list):
            return Ordered()
        self.budget.spend(len(arguments[0]))  # Python 2 passed the items, as pairs
        return _set_items(Ordered(), [part for key, value in arguments[0] for part in (key, value)])


def _set_items(target: Any, flat: list[Any]) -> Any:
    items = target.items if isinstance(target, Call) else target
    for key, value in zip(flat[::2], flat[1::2], strict=True):
        # Only strings and small integers can name an entry. Other keys are never hashed, because
        # hashing a deeply nested tuple overflows the interpreter's stack.
        usable = type(key) is str or (type(key) is int and abs(key) < 2**63)
        dict.__setitem__(items, key if usable else object(), value)
    return target
