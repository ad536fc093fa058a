"""Seeds and threads for one fit, such that the caller's PyTorch is left as it was."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from wearaudit.data.threads import one_blas_thread

# All that the layers in this package draw their first weights and their seeds with.
_DRAWS = (nn.init.kaiming_uniform_, nn.init.uniform_, torch.randint)

_lock = threading.Lock()
_fits_running = 0
_callers_threads = 1


class SeededLayers(TorchFunctionMode):
    """Layers that this thread makes within it draw from a private generator, and not from the global one."""

    def __init__(self, seed: int) -> None:
        self.generator = torch.Generator().manual_seed(seed % 2**63)

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        keywords = dict(kwargs or {})
        if func in _DRAWS:
            keywords["generator"] = self.generator
        return func(*args, **keywords)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums round differently on more threads, and a seed must repeat. Fits run side by side instead.

    PyTorch gives a new thread the count that was set last, in any thread. So a fit that starts beside another
    would read 1, and only the first reads the count that all put back.
    """
    global _fits_running, _callers_threads
    with _lock:
        threads = torch.get_num_threads()
        if not _fits_running:
            _callers_threads = threads
        _fits_running += 1
        torch.set_num_threads(1)
    try:
        with one_blas_thread():
            yield
    finally:
        with _lock:
            _fits_running -= 1
            torch.set_num_threads(_callers_threads)
