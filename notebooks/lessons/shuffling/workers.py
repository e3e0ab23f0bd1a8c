"""Real DataLoader workers for the lesson's checks, predictions and widget."""

import itertools
import multiprocessing
import os
import sys
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, get_worker_info

# A fork server's workers get their data set by pickle, as spawned ones do, but start far sooner
# because the server has already imported torch.
if "forkserver" in multiprocessing.get_all_start_methods():
    context: Any = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch", "numpy.random", "cloudpickle"])
else:  # Windows
    context = multiprocessing.get_context("spawn")
# Importing this module would be most of a worker's work, so its classes travel as code.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


class Stream(IterableDataset):
    """As in the notebook."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.size))


class Witness(Dataset):
    """Each item tells of the copy that made it: its process, its epoch and a random number."""

    def __init__(self, shared: bool) -> None:
        self.epoch: Any = torch.tensor(0).share_memory_() if shared else 0
        self.rng = np.random.default_rng(0)

    def __getitem__(self, index: int) -> tuple[int, int, int]:
        return os.getpid(), int(self.epoch), int(self.rng.integers(100))


def reseed(worker_id: int) -> None:
    worker: Any = get_worker_info()
    worker.dataset.rng = np.random.default_rng(worker.seed)


def read_streams(streams: Sequence[Any], workers: int, limit: int) -> list[list[list[Any]]]:
    """The first `limit` items of each copy of each stream, as `result[stream][worker]`.

    One set of workers reads all the streams, since starting a worker is the slow part. A stream
    that is listed twice is read twice, from the same copy.
    """
    parcels = {id(stream): _Parcel(stream) for stream in streams}
    reader = _Reader([parcels[id(stream)] for stream in streams] if workers else streams, limit)
    with loading(reader, workers) as loader:
        return [list(parts) for parts in zip(*loader, strict=True)]


@contextmanager
def loading(dataset: Any, workers: int, **options: Any) -> Iterator[DataLoader]:
    """A loader of single items, whose data set may be of a class defined in a notebook."""
    if workers:
        dataset = (_StreamParcel if isinstance(dataset, IterableDataset) else _Parcel)(dataset)
        options |= {"multiprocessing_context": context, "timeout": 60}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This DataLoader will create")  # more workers than cores
        loader: DataLoader = DataLoader(dataset, batch_size=None, num_workers=workers, **options)
        # A new worker would run the calling script again to find its classes. Parcels bring theirs.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield weakref.proxy(loader)
        finally:
            sys.modules["__main__"] = main
            del loader  # the only reference, so its persistent workers end now


class _Reader(IterableDataset):
    """Each copy yields one item: what it read from each of its streams."""

    def __init__(self, streams: Sequence[Any], limit: int) -> None:
        self.streams, self.limit = streams, limit

    def __iter__(self) -> Iterator[list[list[Any]]]:
        # As plain numbers: a tensor would be sent back through shared memory of its own.
        parts = (itertools.islice(stream, self.limit) for stream in self.streams)
        yield [[x.tolist() if hasattr(x, "tolist") else x for x in part] for part in parts]


class _Parcel:
    """Turns into `dataset` when a worker unpickles it. Its class travels as code, not by name."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __reduce__(self) -> tuple[Any, ...]:
        # The attributes go the usual way, which is what keeps a shared tensor shared.
        return object.__new__, (_Code(type(self.dataset)),), vars(self.dataset)


class _StreamParcel(_Parcel, IterableDataset):
    def __iter__(self) -> Iterator[Any]:
        return iter(self.dataset)


class _Code:
    """Turns into the class `kind` when a worker unpickles it."""

    def __init__(self, kind: type) -> None:
        self.kind = kind

    def __reduce__(self) -> tuple[Any, ...]:
        return cloudpickle.loads, (cloudpickle.dumps(self.kind),)
