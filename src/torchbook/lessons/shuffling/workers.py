"""Real DataLoader workers for the lesson's checks, predictions and widget."""

import multiprocessing
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, get_worker_info

# A fork server's workers get their data set by pickle, as spawned ones do, but start far sooner
# because the server has already imported torch.
context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(["torch"])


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


def with_worker(item: Any) -> tuple[Any, int]:
    """A collate function that says which worker made the item."""
    worker = get_worker_info()
    return item, worker.id if worker else 0


@contextmanager
def loading(dataset: Any, workers: int, **options: Any) -> Iterator[DataLoader]:
    """A loader of single items, whose data set may be of a class defined in a notebook."""
    if workers:
        dataset = (_StreamParcel if isinstance(dataset, IterableDataset) else _Parcel)(dataset)
        options |= {"multiprocessing_context": context, "timeout": 60}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This DataLoader will create")  # more workers than cores
        loader: DataLoader = DataLoader(dataset, batch_size=None, num_workers=workers, **options)
        try:
            yield loader
        finally:
            loader._iterator = None  # which ends persistent workers now


class _Parcel:
    """Turns into `dataset` when a worker unpickles it. Its class travels as code, not by name."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __reduce__(self) -> tuple[Any, ...]:
        # The attributes go the usual way, which is what keeps a shared tensor shared.
        return _unpack, (cloudpickle.dumps(type(self.dataset)), vars(self.dataset))


class _StreamParcel(_Parcel, IterableDataset):
    def __iter__(self) -> Iterator[Any]:
        return iter(self.dataset)


def _unpack(code: bytes, attributes: dict[str, Any]) -> Any:
    dataset = object.__new__(cloudpickle.loads(code))
    vars(dataset).update(attributes)
    return dataset
