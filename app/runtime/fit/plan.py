"""Chooses the engine's memory settings for one model on one machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from app.host.files import format_size
from app.host.hardware import Machine
from app.host.settings import EngineSettings, KvType
from app.runtime.fit.budget import DRIVER_RAM, Allowance, allowances, driver_memory, ram_budget
from app.runtime.fit.devices import Device
from app.runtime.fit.estimate import CHECKPOINTS, MIB, Estimate, Layout, estimate, needs_flash_attention
from app.runtime.fit.shape import ModelShape

SMALLEST_CONTEXT = 4096
_CONTEXTS = (32768, 24576, 16384, 8192, SMALLEST_CONTEXT)
_WORKABLE_CONTEXT = 16384
_RAM_CACHE = 512 * MIB


@dataclass(frozen=True)
class Plan:
    shape: ModelShape
    layout: Layout
    allowances: tuple[Allowance, ...] = ()
    cache_ram: int = 0
    """Bytes in which the engine may keep prompts that lost the slot."""
    steps_taken: int = 0
    """How often the GPU's share has been cut after running out of memory."""

    @property
    def context_size(self) -> int:
        return self.layout.context_size

    @property
    def kv_type(self) -> KvType:
        return self.layout.kv_type

    @property
    def kv_on_gpu(self) -> bool:
        return self.layout.kv_on_gpu

    @property
    def uses_gpu(self) -> bool:
        """An RPC worker counts as one."""
        return bool(self.allowances)

    @property
    def needs_flash_attention(self) -> bool:
        """True for a quantised cache, and for an image encoder that would take gigabytes without it."""
        return needs_flash_attention(self.shape, self.kv_type)

    @cached_property
    def estimate(self) -> Estimate:
        room = sum(allowance.now for allowance in self.allowances)
        return estimate(self.shape, self.layout, room if self.allowances else None)

    @property
    def vram(self) -> int:
        """Estimated bytes on this machine's GPUs."""
        local = [allowance for allowance in self.allowances if not allowance.device.remote]
        return self._held_by(local) + sum(driver_memory(allowance.device) for allowance in local)

    @property
    def ram(self) -> int:
        """Estimated bytes of RAM, with what an integrated GPU holds there."""
        shared = self._held_by([allowance for allowance in self.allowances if allowance.device.shares_ram])
        cards = any(not (each.device.shares_ram or each.device.remote) for each in self.allowances)
        driver = DRIVER_RAM if cards else 0
        return self.estimate.host.total + self.estimate.overhead + self.cache_ram + shared + driver

    def as_usual(self) -> "Plan":
        """This plan on the same machine when no other program is busy on its GPUs."""
        return replace(self, allowances=tuple(replace(each, now=each.usual) for each in self.allowances))

    def describe(self) -> str:
        devices = " and ".join(allowance.device.description for allowance in reversed(self.allowances))
        if not self.uses_gpu:
            where = "On the CPU"
        elif self.estimate.all_offloaded:
            where = f"All on {devices}"
        elif self.estimate.dense_offloaded == 1:
            where = f"On {devices}, with {1 - self.estimate.experts_offloaded:.0%} of the experts in RAM"
        else:
            where = f"{self.estimate.dense_offloaded:.0%} of the layers on {devices}, the rest on the CPU"
        cache = f"{self.kv_type} cache" + (" in RAM" if self.uses_gpu and not self.kv_on_gpu else "")
        memory = f"{format_size(self.ram)} of RAM"
        if self.vram and not any(allowance.device.shares_ram for allowance in self.allowances):
            memory = f"{format_size(self.vram)} of GPU memory and {memory}"
        return f"{where}; {self.context_size:,} tokens of context ({cache}); about {memory}."

    def arguments(self) -> list[str]:
        """All llama-server flags that concern memory. Adding -ngl, -ot or --n-cpu-moe turns --fit off."""
        arguments = ["-c", str(self.context_size), "-ctk", self.kv_type, "-ctv", self.kv_type]
        arguments += ["--cache-ram", str(self.cache_ram // MIB)]
        arguments += ["--ctx-checkpoints", str(CHECKPOINTS)]
        if projector := self.shape.projector:
            on_gpu = self.layout.projector_on_gpu
            if tokens := projector.token_limit if on_gpu else projector.token_limit_on_cpu:
                arguments += ["--image-max-tokens", str(tokens)]
            arguments += [] if on_gpu else ["--no-mmproj-offload"]
        if not self.uses_gpu:
            # With the context given and no device, --fit could change nothing, and it takes time.
            return [*arguments, "--device", "none", "--fit", "off"]
        devices = [allowance.device for allowance in self.allowances]
        # The engine knows a worker's name only once it has read --rpc.
        if workers := dict.fromkeys(device.description for device in devices if device.remote):
            arguments += ["--rpc", ",".join(workers)]
        arguments += ["--device", ",".join(device.name for device in devices)]
        arguments += ["--fit", "on", "--fit-target", ",".join(str(size // MIB) for size in self._margins())]
        if self.layout.projector_on_gpu and len(devices) > 1:
            arguments += ["--mmproj-device", devices[-1].name]
        return arguments if self.kv_on_gpu else [*arguments, "-nkvo"]

    def _margins(self) -> list[int]:
        """What --fit must leave free on each device."""
        margins = [allowance.device.free - allowance.now for allowance in self.allowances]
        # The engine adds the projector to the margin at its device's place in the full list, not in
        # --device. Where the two differ, as on a laptop with two GPUs, nothing would make room for it.
        if self.layout.projector_on_gpu and self.allowances[-1].listed_at != len(margins) - 1:
            margins[-1] += self.estimate.device.projector
        return margins

    def _held_by(self, some: Sequence[Allowance]) -> int:
        room = sum(allowance.now for allowance in self.allowances)
        return self.estimate.device.total * sum(allowance.now for allowance in some) // (room or 1)


def make_plan(
    shape: ModelShape, machine: Machine, devices: Sequence[Device], settings: EngineSettings
) -> Plan:
    """The best plan that leaves the user's share alone, or else the one that comes closest.

    The context and the cache depend on totals and settings only, because a change would void the KV snapshots.
    What is free right now moves only the margins, the projector and the RAM cache.
    """
    allowed = allowances(devices, settings.vram_limit)
    budget = ram_budget(machine)
    plan = _on_devices(shape, allowed, settings, budget) or _on_cpu(shape, machine, settings)
    if plan.layout.projector_on_gpu and plan.estimate.dense_offloaded < 1:
        # Another program has taken the room. Images come seldom, so their encoder gives way first.
        plan = replace(plan, layout=replace(plan.layout, projector_on_gpu=False))
    # Disk snapshots do this cache's job, so it gets only what nothing else wants.
    if min(budget, machine.ram_available) - plan.ram >= 4 * _RAM_CACHE:
        return replace(plan, cache_ram=_RAM_CACHE)
    return plan


def _on_devices(
    shape: ModelShape, allowed: tuple[Allowance, ...], settings: EngineSettings, budget: int
) -> Plan | None:
    """None if the devices are too small to be of use."""
    if not allowed:
        return None
    contexts = _contexts(shape, settings)
    plain, packed, smallest = (_kv_type(shape, settings, wanted) for wanted in ("f16", "q8_0", "q4_0"))
    kv_on_gpu = settings.kv_on_gpu is not False
    projector = shape.projector is not None and not allowed[-1].device.remote

    def usual(layout: Layout) -> Plan:
        return Plan(shape, layout, allowed).as_usual()

    def wholly_offloaded() -> Iterator[Layout]:
        yield Layout(contexts[0], plain, kv_on_gpu, projector)
        workable = [size for size in contexts if size >= min(_WORKABLE_CONTEXT, contexts[0])]
        for on_gpu in (projector, False):
            yield from (Layout(size, packed, kv_on_gpu, on_gpu) for size in workable)
        yield Layout(workable[-1], smallest, kv_on_gpu)

    for layout in wholly_offloaded():
        if (plan := usual(layout)).estimate.all_offloaded and plan.ram <= budget:
            return Plan(shape, layout, allowed)

    def split(size: int) -> Layout:
        layout = Layout(size, packed, kv_on_gpu, projector)
        # The projector may displace experts, few of which a token uses, but no layer.
        if usual(layout).estimate.dense_offloaded == 1:
            return layout
        layout = replace(layout, projector_on_gpu=False)
        # A cache that outweighs the model would push most layers off the GPU, so it goes instead.
        apart = usual(replace(layout, kv_on_gpu=False)).estimate
        if settings.kv_on_gpu is None and apart.all_offloaded and apart.host.cache > shape.weights.total:
            return replace(layout, kv_on_gpu=False)
        return layout

    layouts = [split(size) for size in contexts]
    layout = next((layout for layout in layouts if usual(layout).ram <= budget), layouts[-1])
    return Plan(shape, layout, allowed) if usual(layout).estimate.dense_offloaded > 0 else None


def _on_cpu(shape: ModelShape, machine: Machine, settings: EngineSettings) -> Plan:
    """A quantised cache needs flash attention, which halves a CPU's speed, so the context shrinks first."""
    plans = [
        Plan(shape, Layout(size, _kv_type(shape, settings, "f16"))) for size in _contexts(shape, settings)
    ]
    packed = Plan(shape, Layout(plans[-1].context_size, _kv_type(shape, settings, "q8_0")))
    if plans[-1].ram - packed.ram > plans[-1].ram // 5:
        plans.append(packed)
    return next((plan for plan in plans if plan.ram <= ram_budget(machine)), plans[-1])


def _contexts(shape: ModelShape, settings: EngineSettings) -> list[int]:
    """The sizes to try, largest first. They end where shrinking further would save little."""
    if settings.context_size:
        return [min(settings.context_size, shape.training_context)]
    fixed = shape.weights.total + (shape.projector.weights if shape.projector else 0)
    sizes: list[int] = []
    for size in dict.fromkeys(min(size, shape.training_context) for size in _CONTEXTS):
        sizes.append(size)
        cache = shape.cache.kv_bytes(size, "f16", batch=0)
        if size <= _WORKABLE_CONTEXT and cache <= fixed // 5:
            break
    return sizes


def _kv_type(shape: ModelShape, settings: EngineSettings, wanted: KvType) -> KvType:
    """The engine refuses to quantise heads whose size is no multiple of a block, whoever asks."""
    return (settings.kv_type or wanted) if shape.cache.quantisable else "f16"
