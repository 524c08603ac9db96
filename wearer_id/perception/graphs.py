"""Replays a network as a CUDA graph, as starting its kernels takes longer than running them."""

from collections.abc import Callable, Sequence
from threading import Lock

import torch
from torch import Tensor

Function = Callable[..., Sequence[Tensor]]

MOST_GRAPHS = 12
FEWEST_ROWS = 8
_capturing = Lock()


class Replayed:
    """From tensors on the host to tensors on the host. Rows must not affect each other."""

    def __init__(self, function: Function, device: torch.device, pads: bool) -> None:
        """With `pads`, batches grow to a power of two, so that few shapes come up."""
        self._function, self._device, self._pads = function, device, pads
        self._graphs: dict[object, _Graph | None] = {}
        self._stream, self._lock = torch.cuda.Stream(device), Lock()

    def __call__(self, *inputs: Tensor) -> list[Tensor]:
        count = len(inputs[0])
        rows = max(1 << (count - 1).bit_length(), FEWEST_ROWS) if self._pads else count
        shapes = tuple((rows, *tensor.shape[1:]) for tensor in inputs)
        with self._lock, torch.cuda.device(self._device), torch.cuda.stream(self._stream):
            known, graph = shapes in self._graphs, self._graphs.pop(shapes, None)
            # A shape's first run warms its kernels up, and many shapes never come again.
            if not graph:
                buffers = [
                    torch.zeros(shape, dtype=tensor.dtype, device=self._device)
                    for shape, tensor in zip(shapes, inputs, strict=True)
                ]
                graph = _Graph(self._function, buffers)
            if known:
                graph.capture(self._stream)
            self._graphs[shapes] = graph
            if len(self._graphs) > MOST_GRAPHS:
                del self._graphs[next(iter(self._graphs))]
            return graph.run(inputs)


class _Graph:
    def __init__(self, function: Function, buffers: list[Tensor]) -> None:
        self._function, self._buffers = function, buffers
        self._graph: torch.cuda.CUDAGraph | None = None

    def capture(self, stream: torch.cuda.Stream) -> None:
        if not self._graph:
            graph = torch.cuda.CUDAGraph()
            with _capturing, torch.cuda.graph(graph, None, stream, "thread_local"):
                self._outputs = self._function(*self._buffers)
            self._graph = graph

    def run(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        count = len(inputs[0])
        for buffer, tensor in zip(self._buffers, inputs, strict=True):
            buffer[:count].copy_(tensor)
        if self._graph:
            self._graph.replay()
        outputs = self._outputs if self._graph else self._function(*self._buffers)
        return [output[:count].cpu() for output in outputs]
