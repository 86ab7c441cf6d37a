"""The training loop that every model shares: schedule, progress, dev scores and resuming."""

import ctypes
import json
import random
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from mrc_core.errors import InputError
from mrc_core.files import check_stamp, stamped, write_bytes
from mrc_core.models.parts.checkpoint import pack, unpack

STATE = "training.safetensors"
SAVE_SECONDS = 60


@dataclass(frozen=True)
class Schedule:
    epochs: float
    seed: int = 0
    steady: float = 0.3  # the share of the run before the rate falls linearly to zero
    average: float = 0.0  # decay of the moving average of the weights; 0 for none
    clip: float = 5.0
    dev_checks: int = 8
    dev_sample: int = 1_000  # examples scored at each check; the last check scores all
    bfloat16: bool = False  # multiply in bfloat16; weights, updates and dev scores stay float32
    snapshots: int = 0  # stages of the weights to keep, each in a folder of its own


def _has_bfloat16(device: torch.device) -> bool:
    """On a processor without such numbers, PyTorch's LSTM fails instead of emulating them."""
    if device.type != "cpu":
        return True
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


class Training(ABC):
    """What is particular to one model's training."""

    network: nn.Module
    optimizers: list[torch.optim.Optimizer]
    gpu_workers = 0  # processes that run `prepared`, where a GPU would otherwise wait for it

    @abstractmethod
    def batches(self, rng: random.Random) -> Sequence[Sequence[Any]]:
        """One epoch, in the order to train in."""

    def prepared(self, examples: Sequence[Any]) -> Any:
        """What `loss` takes for one batch. On a GPU, other processes work this out in advance."""
        return examples

    @abstractmethod
    def loss(self, prepared: Any, /) -> Tensor:
        """The mean loss of one batch, with its gradients."""

    @abstractmethod
    def score(self, sample: int | None) -> dict[str, float]:
        """Dev metrics of the network as it stands, on a seeded sample or with None on all."""

    @abstractmethod
    def save(self, folder: Path, record: dict[str, Any]) -> None:
        """Write a folder that `load` opens."""

    def save_snapshot(self, folder: Path, record: dict[str, Any]) -> None:
        """Write a folder inside the run's own, with weights as int8, that `load` opens."""
        raise InputError("Only a reader can keep --snapshots.")

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device


def length_batches(
    groups: Sequence[Sequence[Any]], lengths: Sequence[int], size: int, rng: random.Random
) -> list[list[Any]]:
    """Shuffled batches of similar length, in which a group's examples stay next to each other."""
    order = sorted(range(len(groups)), key=lambda i: lengths[i] * rng.uniform(0.97, 1.03))
    examples = [example for i in order for example in groups[i]]
    batches = [examples[i : i + size] for i in range(0, len(examples), size)]
    rng.shuffle(batches)
    return batches


def snapshot_steps(steps: int, count: int) -> list[int]:
    """The last step, half of it, a quarter and so on, and the start: most changes come early."""
    if count < 2:
        return [steps] * count
    return sorted({0, *(steps >> halvings for halvings in range(count - 1))})


def keep_freed_memory() -> None:
    """Stop glibc handing each large tensor's pages back to the system, to fault them in again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(-1, 1 << 30)  # M_TRIM_THRESHOLD
        mallopt(-3, 1 << 30)  # M_MMAP_THRESHOLD


class Run:
    """One run in one folder. `recipe` holds all that a resumed run must share with its start."""

    def __init__(
        self, training: Training, schedule: Schedule, folder: Path, recipe: dict[str, Any]
    ) -> None:
        self.training, self.schedule, self.folder, self.recipe = training, schedule, folder, recipe
        self.weights = {n: p for n, p in training.network.named_parameters() if p.requires_grad}
        self.averages = {n: p.detach().clone() for n, p in self.weights.items() if schedule.average}
        self.step = 0
        self.seconds = 0.0  # processor time spent on training steps
        self.examples = 0

    def train(self) -> dict[str, Any]:
        """Train to the end, write the model, and return the run's record."""
        keep_freed_memory()
        plan = self._plan()
        groups = [
            group for optimizer in self.training.optimizers for group in optimizer.param_groups
        ]
        peaks = [group["lr"] for group in groups]
        check_every = max(len(plan) // max(self.schedule.dev_checks, 1), 1)
        saved, running = time.monotonic(), None
        kept = snapshot_steps(len(plan), self.schedule.snapshots)
        if self.step in kept:
            self._keep_snapshot(len(plan))
        with tqdm(
            total=len(plan), initial=self.step, unit="step", mininterval=2, smoothing=0.02
        ) as bar:
            for prepared in self._prepared(plan[self.step :]):
                for group, peak in zip(groups, peaks, strict=True):
                    group["lr"] = peak * self._rate(len(plan))
                self.examples += len(plan[self.step])
                loss = self._step(prepared)
                running = loss if running is None else 0.99 * running + 0.01 * loss
                bar.set_postfix(loss=f"{running:.3f}", refresh=False)
                bar.update()
                if self.step in kept:
                    self._keep_snapshot(len(plan))
                checking = self.step % check_every == 0 and self.step + check_every <= len(plan)
                if checking or time.monotonic() - saved > SAVE_SECONDS:
                    self._save_state()
                    saved = time.monotonic()
                if checking:
                    scores = self._publish(self.schedule.dev_sample, len(plan))["dev"]
                    shown = ", ".join(f"{name} {value:.1f}" for name, value in scores.items())
                    bar.write(f"step {self.step}: dev {shown}", file=sys.stderr)
        self._save_state()
        return self._publish(None, len(plan))

    def _plan(self) -> list[Sequence[Any]]:
        rng = random.Random(self.schedule.seed)
        plan = list(self.training.batches(rng))
        steps = max(round(len(plan) * self.schedule.epochs), 1)
        while len(plan) < steps:
            plan += self.training.batches(rng)
        return plan[:steps]

    def _prepared(self, batches: Any) -> Iterable[Any]:
        workers = self.training.gpu_workers if self.training.device.type == "cuda" else 0
        return DataLoader(batches, None, collate_fn=self.training.prepared, num_workers=workers)

    def _rate(self, steps: int) -> float:
        warm = (self.step + 1) / min(100, 1 + steps // 10)
        return min(warm, 1.0, (1 - self.step / steps) / (1 - self.schedule.steady))

    def _step(self, prepared: Any) -> float:
        began = time.process_time()
        # Seeding each step makes a resumed run equal to one that was never stopped.
        torch.manual_seed(self.schedule.seed * 1_000_003 + self.step)
        self.training.network.train().zero_grad()
        in_bfloat16 = self.schedule.bfloat16 and _has_bfloat16(self.training.device)
        with torch.autocast(self.training.device.type, torch.bfloat16, in_bfloat16):
            loss = self.training.loss(prepared)
        if not loss.isfinite():
            raise InputError(f"The loss is {loss} at step {self.step}. Lower --learning-rate.")
        loss.backward()
        nn.utils.clip_grad_norm_(self.weights.values(), self.schedule.clip)
        for optimizer in self.training.optimizers:
            optimizer.step()
        self.step += 1
        decay = min(self.schedule.average, self.step / (self.step + 9))
        for name, average in self.averages.items():
            average.lerp_(self.weights[name].detach(), 1 - decay)
        self.seconds += time.process_time() - began
        return loss.item()

    @contextmanager
    def _averaged(self) -> Iterator[None]:
        """Swap the averaged weights in, and the raw ones back."""
        raw = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.training.network.eval().load_state_dict(self.averages, strict=False)
        yield
        self.training.network.load_state_dict(raw, strict=False)

    def _record(self, sample: int | None, steps: int) -> dict[str, Any]:
        return {
            **self.recipe,
            "step": self.step,
            "steps": steps,
            "examples_seen": self.examples,
            "device": self.training.device.type,
            "processor_seconds": round(self.seconds, 1),
            "dev": self.training.score(sample),
        }

    def _publish(self, sample: int | None, steps: int) -> dict[str, Any]:
        with self._averaged():
            record = self._record(sample, steps)
            self.training.save(self.folder, record)
        return record

    def _keep_snapshot(self, steps: int) -> None:
        folder = self.folder / f"step-{self.step:0{len(str(steps))}}"
        with self._averaged():
            # Round first, so that the dev score is that of the stored weights.
            self.training.network.load_state_dict(
                unpack(pack(self.weights, int8=True)), strict=False
            )
            self.training.save_snapshot(folder, self._record(self.schedule.dev_sample, steps))

    def _save_state(self) -> None:
        tensors: dict[str, Tensor] = {
            f"weight/{name}": weight for name, weight in self.weights.items()
        }
        tensors |= {f"average/{name}": average for name, average in self.averages.items()}
        for i, optimizer in enumerate(self.training.optimizers):
            for weight, state in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer/{i}/{weight}/{key}": value for key, value in state.items()}
        progress = {"step": self.step, "seconds": self.seconds, "examples": self.examples}
        header = json.dumps(stamped("training", {"recipe": self.recipe, **progress}))
        tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        write_bytes(self.folder / STATE, save(tensors, {"run": header}))

    @torch.no_grad()
    def resume(self) -> None:
        """Go on from the folder's last saved step, if it has one."""
        path = self.folder / STATE
        if not path.exists():
            return
        try:
            with safe_open(path, "pt") as file:
                header = check_stamp(json.loads(file.metadata()["run"]), "training", str(path))
                tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
        except (SafetensorError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error}). Train into a new folder.") from error
        before, now = header["recipe"]["options"], self.recipe["options"]
        if changed := [key for key in before if before[key] != now.get(key)]:
            raise InputError(
                f"{self.folder} was started with another {', '.join(changed)}. "
                f"Resume with the same call: {header['recipe']['command']}"
            )
        self.step, self.seconds, self.examples = (
            header["step"],
            header["seconds"],
            header["examples"],
        )
        states: list[dict[int, dict[str, Tensor]]] = [{} for _ in self.training.optimizers]
        for name, tensor in tensors.items():
            kind, *rest = name.split("/")
            if kind == "optimizer":
                states[int(rest[0])].setdefault(int(rest[1]), {})[rest[2]] = tensor
            else:
                (self.weights if kind == "weight" else self.averages)[rest[0]].copy_(tensor)
        for optimizer, state in zip(self.training.optimizers, states, strict=True):
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
