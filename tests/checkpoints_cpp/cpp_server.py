"""The C++ `load_state` and `save_state` as Python calls, through server.cpp."""

import json
import os
import select
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

import torchbook as tb


class Refused(Exception):
    """The C++ call threw."""


class Server:
    def __init__(self, folder):
        self.scratch = folder / "storages"
        os.mkfifo(folder / "requests")
        os.mkfifo(folder / "replies")
        # Opened both ways, a pipe does not wait for its other end, which may fail to build.
        self.requests = os.open(folder / "requests", os.O_RDWR | os.O_NONBLOCK)
        self.replies = os.open(folder / "replies", os.O_RDWR)
        source = Path(__file__).with_name("server.cpp").read_text()
        inputs = {"folder": torch.tensor(list(os.fsencode(folder)), dtype=torch.uint8)}
        self.pool = ThreadPoolExecutor(1)
        self.program = self.pool.submit(tb.cpp.run, source, inputs, timeout=1800)

    def close(self):
        os.write(self.requests, b"\n")
        self.pool.shutdown()
        os.close(self.requests)
        os.close(self.replies)
        self.program.result()

    def load(self, path, key=None):
        reply = self._ask(path=str(path), key=key or "")
        with self.scratch.open("rb") as file:
            storages = [
                torch.UntypedStorage.from_buffer(file.read(size), dtype=torch.uint8)
                for size in reply["storages"]
            ]
        state = {}
        for name, dtype, index, offset, shape, strides, conj, neg in reply["tensors"]:
            tensor = torch.empty(0, dtype=getattr(torch, dtype))
            tensor.set_(storages[index], offset, shape, strides)
            tensor = tensor.conj() if conj else tensor
            state[name] = torch._neg_view(tensor) if neg else tensor
        return state

    def save(self, state, path, **options):
        """`state` may also name one of the states in `unusual`, in server.cpp."""
        described = state if isinstance(state, str) else self._describe(state)
        self._ask(path=str(path), state=described, **options)

    def _describe(self, state):
        indices, sizes, tensors = {}, [], []
        with self.scratch.open("wb") as file:
            for name, t in state.items():
                storage = t.untyped_storage()
                if storage._cdata not in indices:
                    indices[storage._cdata] = len(sizes)
                    sizes.append(file.write(torch.empty(0).byte().set_(storage).numpy()))
                dtype = str(t.dtype).removeprefix("torch.")
                view = [indices[storage._cdata], t.storage_offset(), t.shape, t.stride()]
                tensors.append([name, dtype, *view, t.is_conj(), t.is_neg()])
        return {"storages": sizes, "tensors": tensors}

    def _ask(self, **request):
        unsent, reply = json.dumps(request).encode() + b"\n", b""
        while not reply.endswith(b"\n"):
            sending = [self.requests] if unsent else []
            readable, writable, _ = select.select([self.replies], sending, [], 0.1)
            if writable:
                unsent = unsent[os.write(self.requests, unsent) :]
            if readable:
                reply += os.read(self.replies, 1 << 16)
            elif self.program.done():
                raise AssertionError(f"server.cpp ended early: {self.program.result()}")
        if "error" in (answer := json.loads(reply)):
            raise Refused(answer["error"])
        return answer
