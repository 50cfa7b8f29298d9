"""Which archives of a llama.cpp release suit this machine."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import Field, NonNegativeInt

from app.host.hardware import Machine
from app.protocol.record import Record
from app.runtime.engines.demands import useful_gpu

_PLATFORMS = {"linux": ("ubuntu", "tar.gz"), "macos": ("macos", "tar.gz"), "windows": ("win", "zip")}


class Asset(Record):
    name: str
    size: NonNegativeInt
    browser_download_url: str
    digest: str | None = None


class Release(Record):
    tag_name: str = Field(pattern=r"^\w[\w.-]*$", max_length=41)
    assets: tuple[Asset, ...]

    def asset(self, *names: str) -> Asset | None:
        return next((asset for asset in self.assets if asset.name in names), None)


@dataclass(frozen=True)
class Variant:
    backend: str
    """The one that must work for it to be kept."""
    label: str
    archives: tuple[Asset, ...]


def variants_for(release: Release, machine: Machine) -> list[Variant]:
    """In the order to try them: fastest first, the CPU last."""
    system, extension = _PLATFORMS[machine.system]
    start, end = f"llama-{release.tag_name}-bin-{system}", f"{machine.arch}.{extension}"
    gpu = useful_gpu(machine)
    variants = list(_cuda_variants(release, machine, start, end))
    if gpu and (archive := release.asset(f"{start}-vulkan-{end}")):
        variants.append(Variant("vulkan", "Vulkan", (archive,)))
    if archive := release.asset(f"{start}-{end}", f"{start}-cpu-{end}"):
        # The one archive for Apple silicon has Metal, but is kept even where that finds no device.
        variants.append(Variant("cpu", "macOS" if machine.system == "macos" else "CPU", (archive,)))
    return variants


def _cuda_variants(release: Release, machine: Machine, start: str, end: str) -> Iterator[Variant]:
    """A newer CUDA than the driver's finds the GPU, but may fail at its first kernel. So none is offered."""
    driver = max((gpu.cuda_version for gpu in machine.gpus if gpu.cuda_version), default=(0, 0))
    pattern = re.compile(rf"{re.escape(start)}-cuda-(\d{{1,3}})\.(\d{{1,3}})-{re.escape(end)}")
    versions = {
        (int(match[1]), int(match[2])): asset
        for asset in release.assets
        if (match := pattern.fullmatch(asset.name))
    }
    for version, archive in sorted(versions.items(), key=lambda item: item[0], reverse=True):
        untagged = archive.name.replace(f"-{release.tag_name}", "", 1)
        runtime = release.asset(f"cudart-{archive.name}", f"cudart-{untagged}")
        if version <= driver and runtime:
            yield Variant("cuda", f"CUDA {version[0]}.{version[1]}", (archive, runtime))
