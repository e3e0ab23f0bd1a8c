"""The forward passes of an audit, and what is remembered from the first."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Transform

from ...memory import torch_private
from ...memory.walk import Holding, holdings
from ...support.randomness import RandomState
from .data import tensors_in
from .graph import Graph, Node, is_nonzero, noise


class Trial:
    """Runs a model on copies of its inputs. The caller puts the model back afterwards."""

    def __init__(
        self,
        model: nn.Module,
        inputs: tuple[Any, ...],
        keywords: dict[str, Any],
        loss: Callable[[Any], Tensor] | None,
    ) -> None:
        self.model, self.inputs, self.keywords, self.loss = model, inputs, keywords, loss
        self.given = tensors_in(inputs=inputs, keywords=keywords)
        self.gradients: dict[str, Tensor] = {}  # of the unchanged model, by parameter
        self.unreached: set[str] = set()  # the parameters that no backward pass came to
        self.generator = torch.Generator().manual_seed(0)
        self.notes: list[str] = []
        self.is_random = False
        self.holders: dict[Node, tuple[str, bool]] = {}  # attribute, and whether it is a mere view
        self._caches: dict[int, Any] = {}

    def start(self) -> Graph:
        """The first pass, which settles the mode."""
        state = RandomState(tensor.device for tensor in self.model.parameters())
        graph = self.run() if self.model.training else self._start_from_eval()
        self.is_random = state.was_drawn_from()
        for held in self.held():
            path, value = held.path, held.value
            if held.is_a(Tensor) and value.grad_fn:
                base = torch_private.view_base(value)
                self.holders[value.grad_fn] = path, base is not None and base.is_leaf
            elif cache := torch_private.transform_cache(value):
                self._caches[id(value)] = cache
        return graph

    def held(self) -> list[Holding]:
        """What the model holds now, each under its first name."""
        return [held for held in holdings(self.model) if not held.again and not held.is_global]

    def _start_from_eval(self) -> Graph:
        try:
            self.model.train()
            return self.run()
        except Exception as error:  # training may need more inputs, or a batch of more than one
            self.model.eval()
            reason = f"{type(error).__name__}: {error}".splitlines()[0]
        self.notes.append(f"audited in eval mode, because training mode raised {reason}")
        return self.run()

    def reuses(self, transform: Transform) -> bool:
        """Whether the transform's cache is still the one that it had after the first pass."""
        return self._caches.get(id(transform)) is torch_private.transform_cache(transform)

    def run(self, fill_zeros: bool = False) -> Graph:
        copies: dict[Tensor, Tensor] = {}  # attention asks whether query and key are one object

        def fresh(tensor: Tensor) -> Tensor:
            if tensor not in copies:
                value = tensor.detach().clone()
                if fill_zeros and value.is_floating_point() and not is_nonzero(value):
                    value = noise(value, self.generator).abs()
                copies[tensor] = value.requires_grad_().clone() if tensor.requires_grad else value
            return copies[tensor]

        inputs, keywords = torch_private.tree_map_only(Tensor, fresh, (self.inputs, self.keywords))
        torch.clear_autocast_cache()
        return Graph(self.model(*inputs, **keywords), self.loss, self.generator)
