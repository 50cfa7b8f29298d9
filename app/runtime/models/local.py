"""Models in the user's own folders. They are read where they lie and never changed."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from app.host.files import explain
from app.protocol.errors import MaxwellError
from app.runtime.fit.header import GgufHeader, read_header
from app.runtime.models import quants
from app.runtime.models.files import ModelFiles, Sampling

_SAMPLED_BYTES = 256 * 1024
_SOURCE_SUFFIXES = (".safetensors", ".json", ".jinja")


def open_gguf(path: Path) -> ModelFiles:
    """`path` may be any shard of the model."""
    shards = [path.with_name(name) for name in quants.shards_of(path.name)]
    if not shards[0].exists():
        raise MaxwellError(f"The first part, {shards[0]}, is missing.", "Put all the parts in one folder.")
    header = read_header(shards[0])
    if header.metadata.get("general.architecture") == "clip":
        raise MaxwellError(
            f"{path} is a vision projector, not a model.", "Name the model beside it; this is then found."
        )
    return ModelFiles(
        name=str(shards[0]),
        weights=shards[0],
        projector=_projector_beside(shards[0], header),
        fingerprint=stamp(shards),
        starter=False,
        sampling=Sampling(),
    )


def size_of(files: ModelFiles) -> int:
    paths = [files.weights.with_name(name) for name in quants.shards_of(files.weights.name)]
    return sum(path.stat().st_size for path in (*paths, files.projector) if path)


def only_gguf_in(folder: Path) -> Path:
    names = quants.weights_among([path.name for path in folder.glob("*")])
    if len(names) == 1:
        return folder / names[0]
    if names:
        raise MaxwellError(
            f"{folder} holds several models.", f"Name one of them, such as {folder / names[0]}."
        )
    raise MaxwellError(f"{folder} holds no model.", "Name a GGUF file, or a folder of safetensors.")


def is_safetensors_folder(path: Path) -> bool:
    return path.is_dir() and any(path.glob("*.safetensors"))


def stamp_folder(folder: Path) -> str:
    return stamp(
        sorted(path for path in folder.glob("*") if path.suffix in _SOURCE_SUFFIXES and path.is_file())
    )


def stamp(paths: Iterable[Path]) -> str:
    """Stands for the files' content without reading all of it: their sizes, times and both ends."""
    digest = hashlib.sha256()
    for path in paths:
        try:
            with path.open("rb") as file:
                status = os.fstat(file.fileno())
                digest.update(f"{status.st_size} {status.st_mtime_ns}".encode() + file.read(_SAMPLED_BYTES))
                file.seek(max(0, status.st_size - _SAMPLED_BYTES))
                digest.update(file.read(_SAMPLED_BYTES))
        except OSError as error:
            raise explain(error, path) from error
    return digest.hexdigest()


def _projector_beside(weights: Path, header: GgufHeader) -> Path | None:
    """The engine will not start with another model's projector, so both its name and its width must fit."""
    width = header.metadata.get(f"{header.metadata.get('general.architecture')}.embedding_length")
    names = [path.name for path in weights.parent.glob("*")]
    family = quants.family_of(weights.name)
    alone = {quants.family_of(name) for name in quants.weights_among(names)} <= {family}

    def fits(name: str) -> bool:
        if quants.family_of(name) != family and (quants.family_of(name) or not alone):
            return False
        try:
            return read_header(weights.with_name(name)).metadata.get("clip.vision.projection_dim") == width
        except MaxwellError:
            return False

    chosen = quants.choose_projector([name for name in names if quants.is_projector(name) and fits(name)])
    return weights.with_name(chosen) if chosen else None
