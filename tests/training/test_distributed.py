"""Two CPU processes against one. Run as a script, this file is what each of the two does."""

import socket
import subprocess
import sys
from dataclasses import dataclass

import pytest
import torch
from torch import nn

import charcnn
from charcnn import cli, registry
from charcnn.models import presets
from charcnn.models.network import Network
from charcnn.training import distributed, jobs

# Each process draws its own dropout masks, so only runs without dropout can agree closely.
RUNS = {
    "unused": "--arch=small --set=filters=8 --set=hidden=8 --set=dropout=0 --length=150",
    "sparse": "--arch=sparse --recipe=paper",
}


class Sparse(Network):
    @dataclass(frozen=True)
    class Options:
        pass

    def __init__(self, options, encoder, classes):
        super().__init__()
        self.table, self.output = nn.Embedding(encoder.size, 8, sparse=True), nn.Linear(8, classes)

    def embed(self, ids):
        return self.table(ids)

    def head(self, x, mask):
        return self.output((x * mask[..., None]).sum(1))


def train_all(table, prefix, patch):
    find, paper = (
        presets.network_class,
        {"optimiser": "sgd", "learning_rate": 0.01, "batch_size": 15},
    )
    patch.setitem(presets.PRESETS, "sparse", presets.Preset("Sparse", "", paper=paper))
    patch.setattr(presets, "network_class", lambda a: Sparse if a == "sparse" else find(a))
    for name, options in RUNS.items():
        words = f"--name={prefix}-{name} --epochs=1 --device=cpu --precision=float32 {options}"
        assert cli.main(["train", table, *words.split()]) == 0


def test_two_processes_train_the_same_model_as_one(table, monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    done = subprocess.run([*torchrun, __file__, table], capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Stored") == len(list(registry.trained().iterdir())) == len(RUNS)
    train_all(table, "one", monkeypatch)
    for name in RUNS:
        one, two = charcnn.load(f"one-{name}"), charcnn.load(f"two-{name}")
        torch.testing.assert_close(
            two.network.state_dict(), one.network.state_dict(), atol=1e-3, rtol=0
        )
        assert two.card["training"]["hardware"].startswith("2 processes")
    assert not jobs.every()


if __name__ == "__main__":
    with distributed.joined():
        train_all(sys.argv[1], "two", pytest.MonkeyPatch())
