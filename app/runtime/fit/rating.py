"""How well a model would run on this machine, in a word and a sentence."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from app.host.files import format_size
from app.host.hardware import Machine
from app.host.settings import EngineSettings
from app.protocol.record import Record
from app.runtime.fit.budget import ram_budget
from app.runtime.fit.devices import expected_devices
from app.runtime.fit.known_shapes import known_shape
from app.runtime.fit.plan import Plan, make_plan
from app.runtime.fit.projector import Projector
from app.runtime.fit.shape import ModelShape, read_shape, shape_of

Level = Literal["gpu", "split", "cpu", "tight", "too_big", "unknown"]

_DEFAULTS = EngineSettings()
_SYSTEM_RAM = 1.5e9
# A small machine can never spare the whole reserve, so a share of its RAM has to do.
_BEARABLE_RAM_SHARE = 0.7
# Writing a token means reading its weights once. These are bytes a second for an ordinary laptop.
_READ_PER_CORE = 12e9
_READ_AT_MOST = 40e9
_WITHOUT_VECTORS = 0.1
_CRAWL_TOKENS_PER_SECOND = 5


class Rating(Record):
    level: Level
    usable: bool
    """False if the model would not fit, would starve the user's other programs, or would crawl."""
    summary: str


def rate_catalogued(
    name: str,
    weights_bytes: int,
    projector_bytes: int,
    machine: Machine,
    settings: EngineSettings = _DEFAULTS,
) -> Rating:
    """Needs no file and no network. An unknown name gets a cautious estimate from its size."""
    return rate(known_shape(name, weights_bytes, projector_bytes), machine, settings)


def rate_file(
    weights: Path, projector: Path | None, machine: Machine, settings: EngineSettings = _DEFAULTS
) -> Rating:
    return rate(read_shape(weights, projector), machine, settings)


def rate_remote(
    urls: Sequence[str],
    headers: Mapping[str, str],
    machine: Machine,
    settings: EngineSettings = _DEFAULTS,
    projector_bytes: int = 0,
) -> Rating:
    """Rate a GGUF on a web server from its header. `urls` names every part of the weights, in order."""
    from app.runtime.fit.remote import read_remote_header

    projector = Projector(projector_bytes) if projector_bytes else None
    return rate(shape_of(read_remote_header(urls, headers), projector), machine, settings)


def rate(shape: ModelShape, machine: Machine, settings: EngineSettings = _DEFAULTS) -> Rating:
    """Judged by what the machine has, not by what is free now. RPC workers are not asked, and add nothing."""
    plan = make_plan(shape, machine, expected_devices(machine), settings).as_usual()
    ram = plan.ram - plan.cache_ram
    needs = f"needs about {format_size(ram)} of this machine's {format_size(machine.ram_total)} of RAM"
    context = f"{plan.context_size:,} tokens of context"
    if ram > max(machine.ram_total - _SYSTEM_RAM, ram_budget(machine)):
        return Rating(level="too_big", usable=False, summary=f"Too big: it {needs}.")
    level: Level
    if ram > ram_budget(machine):
        level, summary = "tight", f"Tight: with {context} it {needs}, which leaves little for other programs."
    elif not plan.uses_gpu:
        level, summary = "cpu", f"Runs on the CPU, with {context}."
    elif plan.estimate.all_offloaded:
        level, summary = "gpu", f"Fits on the GPU, with {context}."
    elif plan.estimate.dense_offloaded == 1:
        level, summary = "split", f"Runs on the GPU with experts in RAM, and {context}."
    else:
        level, summary = "split", f"Split between the GPU and the CPU, with {context}."
    if _tokens_per_second(plan, machine) < _CRAWL_TOKENS_PER_SECOND:
        return Rating(level=level, usable=False, summary=f"{summary} It would be too slow to work with.")
    usable = level != "tight" or ram <= _BEARABLE_RAM_SHARE * machine.ram_total
    return Rating(level=level, usable=usable, summary=summary)


def _tokens_per_second(plan: Plan, machine: Machine) -> float:
    """A rough ceiling, set by the weights that the CPU has to read for each token."""
    weights, estimate = plan.shape.weights, plan.estimate
    read = weights.dense * (1 - estimate.dense_offloaded)
    read += weights.experts * (1 - estimate.experts_offloaded) * plan.shape.active_share
    speed = min(machine.cores * _READ_PER_CORE, _READ_AT_MOST)
    if machine.cpu_features and not machine.cpu_features & {"avx2", "neon"}:
        speed *= _WITHOUT_VECTORS
    return speed / max(read, 1)
