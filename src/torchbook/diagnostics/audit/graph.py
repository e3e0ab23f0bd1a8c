"""One forward pass, and what autograd's record of it can tell."""

import contextlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import GradientEdge, get_gradient_edge

from ...memory import torch_private
from .data import tensors_in

Node = Any  # a node of the autograd graph; its classes are made at run time


class Graph:
    """The nodes behind the loss, or else whatever a model returned, the nearest first."""

    def __init__(
        self, result: Any, loss: Callable[[Any], Tensor] | None, generator: torch.Generator
    ) -> None:
        self.outputs = tensors_in(output=result)
        # The model's own nodes. A loss may bring others, such as those of a second network.
        ends = [get_gradient_edge(t).node for t in self.outputs.values() if t.requires_grad]
        self.forward = set(below(ends))
        self.has_loss = loss is not None
        if loss is not None:
            self.outputs = {"loss": (value := loss(result))}
            if not isinstance(value, Tensor):
                raise TypeError(
                    f"audit: expected loss to return a tensor, found {type(value).__name__}"
                )
        self.roots = [tensor for tensor in self.outputs.values() if tensor.requires_grad]
        self.generator = generator
        self.ends = [get_gradient_edge(root).node for root in self.roots]
        self.users: dict[Node, list[Node]] = {node: [] for node in below(self.ends)}
        for node in self.users:
            for source in sources(node):
                self.users[source].append(node)
        self.leaves = {id(n.variable): n for n in self.users if hasattr(n, "variable")}
        # Reentrant checkpointing hides part of the graph, and works only under backward().
        self.reentrant = any(node.name() == "CheckpointFunctionBackward" for node in self.users)

    def gradients(self, tensors: Sequence[Tensor]) -> list[Tensor | None]:
        """The gradients of the loss, or else of a randomly weighted sum of the outputs.

        A plain sum would not do: that of a softmax or a LayerNorm is constant.
        """
        if not self.roots or not tensors:
            return [None] * len(tensors)
        weights = [self._weights(root) for root in self.roots]
        if self.reentrant:
            return self._accumulate(tensors, weights)
        # The graph is retained because part of it may be older than this pass, and the caller's.
        return list(
            torch.autograd.grad(self.roots, tensors, weights, retain_graph=True, allow_unused=True)
        )

    def _weights(self, root: Tensor) -> Tensor:
        if root.layout != torch.strided or root.is_nested:
            return root.detach().clone()
        if self.has_loss:
            return torch.full_like(root, 1 / max(root.numel(), 1))
        weights = noise(root, self.generator) / max(root.numel(), 1) ** 0.5
        return weights.masked_fill(~root.isfinite(), 0)  # such as masked logits

    def _accumulate(self, tensors: Sequence[Tensor], weights: list[Tensor]) -> list[Tensor | None]:
        with contextlib.ExitStack() as stack:
            for leaf in {*tensors, *(node.variable for node in self.leaves.values())}:
                stack.callback(setattr, leaf, "grad", leaf.grad)
                leaf.grad = None
                if hooks := torch_private.post_accumulate_hooks(leaf):  # may step an optimizer
                    stack.callback(hooks.update, dict(hooks))
                    hooks.clear()
            torch.autograd.backward(self.roots, weights, retain_graph=True)
            return [tensor.grad for tensor in tensors]

    def _watch(self, tensors: Sequence[Tensor], hook: Callable[..., None]) -> None:
        with contextlib.ExitStack() as stack:
            for node in self.users:
                if not hasattr(node, "variable"):
                    stack.enter_context(node.register_hook(partial(hook, node)))
            self.gradients(tensors)

    def first_non_finite(self, tensors: Sequence[Tensor]) -> Node | None:
        """The first operation whose backward pass gives NaN or an infinity."""
        found = []

        def hook(node: Node, given: Sequence[Tensor | None], _: Any) -> None:
            if any(g is not None and not stored(g).isfinite().all() for g in given):
                found.append(node)

        self._watch(tensors, hook)
        return found[0] if found else None

    def blockers(self, tensors: Sequence[Tensor]) -> dict[int, Node | None]:
        """For tensors whose gradient is zero, by id: the operation that stops it.

        None means that nothing stops it: it arrives, and its terms cancel. That is the lot of a
        redundant parameter, such as a bias before BatchNorm.
        """
        arrived: dict[Node, tuple[int, Tensor]] = {}

        def hook(node: Node, _: Any, received: Sequence[Tensor | None]) -> None:
            for slot, gradient in enumerate(received):
                if gradient is not None and is_nonzero(gradient):
                    arrived[node] = slot, gradient

        self._watch(tensors, hook)
        stops = {node: node for node in arrived}  # the nearest node above that the gradient reached
        for node in below(arrived):
            for source in sources(node):
                stops.setdefault(source, stops[node])
        behind = defaultdict(list)
        for tensor in tensors if not self.reentrant else ():
            if node := stops.get(self.leaves.get(id(tensor))):
                behind[node].append(tensor)
        result = {}
        for node, stopped in behind.items():
            slot, like = arrived[node]
            edge, probe = GradientEdge(node, slot), noise(like, self.generator)
            found = torch.autograd.grad([edge], stopped, [probe], retain_graph=True)
            for tensor, gradient in zip(stopped, found, strict=True):
                result[id(tensor)] = None if is_nonzero(gradient) else node
        return result

    def flat(self, tensors: Sequence[Tensor], slope: float) -> dict[Node, Tensor]:
        """For each tanh, exp and the like, the elements at which its slope is under `slope`."""
        found = {}

        def hook(node: Node, given: Sequence[Tensor | None], received: Sequence[Any]) -> None:
            if operation(node) in SATURATING and given[0] is not None:
                before, after = stored(received[0]).abs(), stored(given[0]).abs()
                limits = torch.finfo(before.dtype)
                legible = before * slope > limits.tiny * limits.eps  # or zero proves nothing
                if (flat := legible & (after < before * slope)).any():
                    found[node] = flat

        if any(operation(node) in SATURATING for node in self.users):
            self._watch(tensors, hook)
        return found

    def clamped(self, tensor: Tensor) -> Tensor | None:
        """If `tensor` goes straight into clamps and nowhere else, the elements outside them all."""
        users = self.users.get(self.leaves.get(id(tensor)), [])
        if not users or any(operation(user) not in CLAMPS for user in users):
            return None
        outside = torch.ones_like(tensor, dtype=torch.bool)
        for user in users:
            low, high = torch_private.clamp_bounds(user)
            if any(isinstance(bound, Tensor) for bound in (low, high)):
                return None  # a bound that may itself move
            low, high = -torch.inf if low is None else low, torch.inf if high is None else high
            outside &= (tensor < low) | (tensor > high)
        return outside


CLAMPS = ("clamp", "clampmin", "clampmax", "hardtanh")
SATURATING = ("tanh", "sigmoid", "exp", "softplus", "hardsigmoid")


def operation(node: Node) -> str:
    """`clampmin` for `ClampMinBackward0`."""
    return node.name().rpartition("::")[2].partition("Backward")[0].lower()


def sources(node: Node) -> list[Node]:
    return [source for source, _ in node.next_functions if source is not None]


def below(nodes: Iterable[Node]) -> Iterator[Node]:
    """`nodes`, and all that they were computed from."""
    queue, seen = deque(nodes), set()
    while queue:
        node = queue.popleft()
        if node not in seen:
            seen.add(node)
            yield node
            queue.extend(sources(node))


def leaves_below(node: Node) -> list[Tensor]:
    return [found.variable for found in below([node]) if hasattr(found, "variable")]


def noise(like: Tensor, generator: torch.Generator) -> Tensor:
    dtype = torch.complex64 if like.is_complex() else torch.float32
    values = torch.randn(like.shape, generator=generator, dtype=dtype, device="cpu")
    return values.to(like.device, like.dtype)


def stored(tensor: Tensor) -> Tensor:
    """The numbers that a dense, sparse or nested tensor stores."""
    if tensor.is_sparse:
        return tensor.detach().coalesce().values()
    plain = tensor.layout == torch.strided and not tensor.is_nested
    return tensor.detach() if plain else tensor.detach().values()


def is_nonzero(tensor: Tensor) -> bool:
    return bool(stored(tensor).any())
