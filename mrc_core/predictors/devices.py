"""Where a loaded model computes: on which device, and on how many threads."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from mrc_core.errors import InputError


def checked_device(name: str) -> torch.device:
    """The device with this name, once it has been seen to compute."""
    try:
        probe = torch.zeros(1, device=name)
        probe.item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        cause = str(error).partition("\n")[0][:160]
        raise InputError(
            "The device {name!r} cannot be used here ({cause}). Try cpu.", name=name, cause=cause
        ) from error
    return probe.device


def on_device(model: Any, name: str) -> Any:
    """The model with its networks on that device. Others may share it, so it is not changed."""
    device = checked_device(name)
    elsewhere = {
        attribute: value
        for attribute, value in vars(model).items()
        if isinstance(value, nn.Module) and any(p.device != device for p in value.parameters())
    }
    if not elsewhere:
        return model
    moved = copy.copy(model)
    for attribute, network in elsewhere.items():
        setattr(moved, attribute, copy.deepcopy(network).to(device))
    return moved


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For a small pass: more threads make it no faster, and stall it when a browser takes a core.

    One caller at a time. A thread that first uses torch meanwhile also stays on one.
    """
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
