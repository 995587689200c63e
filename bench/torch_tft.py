"""The same network in plain PyTorch, for a host that has no TFT library.

torch_tft.py WORKLOAD DEVICE [eager|graphed] prints the windows a second of whole training steps, in
tf32 on a GPU.
"""

import sys
import time
from collections.abc import Callable

import torch
from common import SYMBOLS, WORKLOADS, Workload
from torch import Tensor, nn
from torch.nn import functional


class Gate(nn.Module):
    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(width, 2 * outputs), nn.LayerNorm(outputs, 1e-3)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        return self.norm(skip + functional.glu(self.linear(functional.dropout(x, 0.1))))


class Grn(nn.Module):
    def __init__(self, width: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, width), nn.Linear(width, width)
        self.context, self.gate = nn.Linear(width, width, bias=False), Gate(width, outputs)
        self.skip = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs)

    def forward(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        hidden = self.first(x) + (0 if context is None else self.context(context)[:, None])
        return self.gate(self.second(functional.elu(hidden)), self.skip(x))


class Selection(nn.Module):
    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self.weigh = Grn(width, count * width, count)
        self.each = nn.ModuleList(Grn(width, width, width) for _ in range(count))

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        weights = self.weigh(x.flatten(-2), context).softmax(-1)
        return sum(grn(x[:, :, i]) * weights[..., i, None] for i, grn in enumerate(self.each))


class Network(nn.Module):
    def __init__(self, w: Workload) -> None:
        super().__init__()
        d, count = w.hidden, w.observed + len(w.known)
        self.w, self.symbols = w, nn.Embedding(SYMBOLS, d)
        self.embedding = nn.Parameter(0.3 * torch.randn(2, count, d))
        self.past, self.future = Selection(d, count), Selection(d, len(w.known))
        self.grns = nn.ModuleList(Grn(d, d, d) for _ in range(7))
        self.lstms = nn.ModuleList(nn.LSTM(d, d, batch_first=True) for _ in range(2))
        self.gates = nn.ModuleList(Gate(d, d) for _ in range(3))
        self.query, self.key, self.value = (
            nn.Linear(d, n, bias=False) for n in (d, d, d // w.heads)
        )
        self.out, self.head = nn.Linear(d // w.heads, d, bias=False), nn.Linear(d, 3)

    def forward(self, symbols: Tensor, values: Tensor) -> Tensor:
        w, cut = self.w, self.w.lookback
        static = self.grns[0](self.symbols(symbols))
        selection, enrichment, h, c = (grn(static) for grn in self.grns[1:5])
        x = values[..., None] * self.embedding[0] + self.embedding[1]
        past, future = (
            self.past(x[:, :cut], selection),
            self.future(x[:, cut:, w.observed :], selection),
        )
        encoded, memory = self.lstms[0](past, (h[None], c[None]))
        recurrent = torch.cat([encoded, self.lstms[1](future, memory)[0]], 1)
        temporal = self.gates[0](recurrent, torch.cat([past, future], 1))
        x = self.grns[5](temporal, enrichment)
        query, key = (
            y.unflatten(-1, (w.heads, -1)).transpose(1, 2)
            for y in (self.query(x[:, cut:]), self.key(x))
        )
        seen = torch.ones(w.horizon, x.shape[1], dtype=torch.bool, device=x.device).tril(cut)
        value = self.value(x)[:, None].expand_as(key)
        attended = functional.scaled_dot_product_attention(query, key, value, seen).mean(1)
        x = self.grns[6](self.gates[1](self.out(attended), x[:, cut:]))
        return self.head(self.gates[2](x, temporal[:, cut:]))


def captured(step: Callable[[], None]) -> Callable[[], None]:
    """The whole step as one CUDA graph. Its warm-up must be on a stream other than the default."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph, stream=stream):
        step()
    return lambda: graph.replay()


def main() -> None:
    w = WORKLOADS[sys.argv[1]]
    graphed = sys.argv[3:] == ["graphed"]
    torch.set_default_device(sys.argv[2])
    torch.set_float32_matmul_precision("high")
    network = Network(w)
    optimiser = torch.optim.AdamW(network.parameters(), 1e-3, fused=True, capturable=graphed)
    symbols, labels = torch.randint(SYMBOLS, (w.batch,)), torch.randn(w.batch, w.horizon, 1)
    values = torch.randn(w.batch, w.lookback + w.horizon, w.observed + len(w.known))
    quantiles = torch.tensor([0.1, 0.5, 0.9])

    def step() -> None:
        optimiser.zero_grad()
        miss = labels - network(symbols, values)
        torch.maximum(quantiles * miss, (quantiles - 1) * miss).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()

    run = captured(step) if graphed else step
    for steps in (5, 30):
        started = time.perf_counter()
        for _ in range(steps):
            run()
        network.head.bias[0].item()  # waits for the device
    print(steps * w.batch / (time.perf_counter() - started))


if __name__ == "__main__":
    main()
