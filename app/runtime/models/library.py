"""Every model that Maxwell can load: finding, fetching, listing and removing them."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from app.host.files import explain
from app.host.folders import Folders
from app.host.hardware import Machine
from app.host.settings import EngineSettings
from app.protocol.errors import MaxwellError
from app.protocol.progress import Reporter, Silent
from app.protocol.record import Record
from app.runtime.engines.engine import Engine
from app.runtime.engines.exclusive import exclusively
from app.runtime.fit.rating import Rating, rate_file
from app.runtime.models import local
from app.runtime.models.catalogue import CatalogueModel, as_seen_by, load_catalogue, suitable_defaults
from app.runtime.models.files import ModelFiles, Sampling
from app.runtime.models.names import HubModel, parse_name
from app.runtime.models.shelf import Manifest, ModelShelf

_DEFAULTS = EngineSettings()


class ModelListing(Record):
    name: str
    description: str
    size: int
    """Bytes on the disk, projector included; an estimate until it is installed."""
    installed: bool
    starter: bool
    vision: bool
    recommended: bool
    fit: Rating
    own: bool = False
    """The user's own file, which Maxwell never deletes."""


class ModelLibrary:
    """The methods block. A model that is already there costs no network."""

    def __init__(self, folders: Folders, catalogue: Sequence[CatalogueModel] | None = None) -> None:
        self._shelf = ModelShelf(folders.models)
        self._catalogue = load_catalogue() if catalogue is None else catalogue

    def find(self, name: str) -> ModelFiles | None:
        """None if it is not there, or is no name at all. A file that is there but is no model raises."""
        try:
            target = parse_name(name, self._catalogue)
        except MaxwellError:
            return None
        return self._find(target)

    def ensure(self, name: str, engine: Engine, machine: Machine, reporter: Reporter) -> ModelFiles:
        """`name` is from the catalogue, `owner/repo[:QUANT]`, a GGUF file or a folder of safetensors."""
        target = parse_name(name, self._catalogue)
        if found := self._find(target):
            return found
        if isinstance(target, CatalogueModel):
            rating = target.rate(as_seen_by(engine, machine), _DEFAULTS)
            if not rating.usable:
                reporter.notice(f"{target.name} does not suit this machine. {rating.summary}")
            if not target.known_to_load(engine):
                reporter.notice(f"{target.name} may need llama.cpp b{target.known_build} or newer.")
        return self._install(target, engine, reporter)

    def ensure_default(
        self, engine: Engine, machine: Machine, reporter: Reporter, settings: EngineSettings = _DEFAULTS
    ) -> ModelFiles:
        """The best catalogue model that suits this machine and can be had."""
        candidates = suitable_defaults(self._catalogue, engine, machine, settings)
        if not candidates:
            raise MaxwellError(
                "No model in the catalogue fits in this machine's memory.",
                "Set MAXWELL_BASE_URL and MAXWELL_MODEL to use a model on another machine.",
            )
        if found := self._find(candidates[0]):
            return found
        from app.runtime.engines.web import Unreachable

        failure: MaxwellError | None = None
        for model in candidates:
            files = self._find(model)
            # With the network down every download would fail alike, only later.
            if files is None and not isinstance(failure, Unreachable):
                try:
                    files = self._install(model, engine, reporter)
                except MaxwellError as error:
                    failure = error
                    reporter.notice(f"Could not get {model.name}. {error.cause}")
            if files:
                _announce(model, candidates[0], reporter)
                return files
        assert failure is not None
        raise failure

    def listing(
        self,
        machine: Machine,
        settings: EngineSettings = _DEFAULTS,
        engine: Engine | None = None,
        own: Sequence[str] = (),
    ) -> list[ModelListing]:
        """The catalogue, best first, whatever else is installed, and those of `own` that name a file."""
        best = suitable_defaults(self._catalogue, engine, machine, settings)[:1]
        machine = as_seen_by(engine, machine)
        installed = {manifest.name: manifest for manifest in self._shelf.all()}
        rows = []
        for model in self._catalogue:
            manifest = installed.pop(model.name, None)
            rows.append(
                ModelListing(
                    name=model.name,
                    description=model.description,
                    size=manifest.size if manifest else model.size,
                    installed=manifest is not None,
                    starter=model.starter,
                    vision=manifest.projector is not None if manifest else model.projector_gb > 0,
                    recommended=model in best,
                    fit=model.rate(machine, settings),
                )
            )
        rows += [self._describe(manifest, machine, settings) for manifest in installed.values()]
        files = (self._describe_own(name, machine, settings) for name in dict.fromkeys(own))
        return rows + list({row.name: row for row in files if row}.values())

    def unfinished(self) -> dict[str, int]:
        """The bytes so far of each download that was begun and is not complete."""
        return self._shelf.unfinished()

    def rate(self, name: str, machine: Machine, settings: EngineSettings = _DEFAULTS) -> Rating:
        """Downloads nothing: of a repository's GGUF it reads only the header."""
        target = parse_name(name, self._catalogue)
        if files := self._find(target):
            return rate_file(files.weights, files.projector, machine, settings)
        if isinstance(target, CatalogueModel):
            return target.rate(machine, settings)
        if isinstance(target, Path):
            raise MaxwellError(f"There is no GGUF file at {target}.", "Check the path.")
        from app.runtime.models.hub_rating import rate_on_hub

        return rate_on_hub(target, machine, settings)

    def remove(self, name: str, *, missing_ok: bool = False) -> None:
        """Delete what Maxwell downloaded or converted for `name`, even if unfinished."""
        target = parse_name(name, self._catalogue)
        if isinstance(target, HubModel) and not target.quant:
            names = self._shelf.begun(target.repository)
            if len(names) > 1:
                raise MaxwellError(f"{name} is here more than once.", f"Name one: {', '.join(names)}.")
            stored = names[0] if names else target.name
        else:
            stored = str(target) if isinstance(target, Path) else target.name
        if not self._shelf.folder(stored).is_dir():
            if missing_ok:
                return
            if isinstance(target, Path):
                raise MaxwellError(f"Maxwell keeps no copy of {target}, and does not delete your own files.")
            raise MaxwellError(f"{name} is not installed.", "Run `maxwell models` to see what is.")
        if self._shelf.is_loaded(stored):
            raise MaxwellError(
                f"{name} is loaded.", "Unload it in the Maxwell that uses it, or end that one."
            )
        with exclusively(self._shelf.lock(stored), f"getting {stored}", Silent(), wait=False):
            self._shelf.forget(stored)
            shutil.rmtree(self._shelf.folder(stored))

    def _find(self, target: CatalogueModel | HubModel | Path) -> ModelFiles | None:
        if isinstance(target, Path):
            try:
                return self._find_local(target)
            except OSError as error:
                raise explain(error, target) from error
        manifest = self._shelf.get(target.name)
        if manifest is None and isinstance(target, HubModel) and not target.quant:
            same = (one for one in self._shelf.all() if one.source.lower() == target.repository.lower())
            manifest = next(same, None)
        return self._files(manifest) if manifest else None

    def _find_local(self, path: Path) -> ModelFiles | None:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for an overlong name)
            return None
        if not local.is_safetensors_folder(path):
            return local.open_gguf(local.only_gguf_in(path) if path.is_dir() else path)
        manifest = self._shelf.get(str(path))
        return self._files(manifest) if manifest and manifest.revision == local.stamp_folder(path) else None

    def _install(
        self, target: CatalogueModel | HubModel | Path, engine: Engine, reporter: Reporter
    ) -> ModelFiles:
        from app.runtime.models.install import Installer

        installer = Installer(self._shelf, engine, reporter)
        if isinstance(target, CatalogueModel):
            return self._files(installer.from_hub(target.repository, target.quant, target.name))
        if isinstance(target, HubModel):
            return self._files(installer.from_hub(target.repository, target.quant))
        if not os.path.exists(target):  # noqa: PTH110
            raise MaxwellError(f"There is no model at {target}.", "Check the path.")
        return self._files(installer.from_folder(target, local.stamp_folder(target)))

    def _files(self, manifest: Manifest) -> ModelFiles:
        folder = self._shelf.folder(manifest.name)
        known = next((model for model in self._catalogue if model.name == manifest.name), None)
        return ModelFiles(
            name=manifest.name,
            weights=folder / manifest.weights[0].name,
            projector=folder / manifest.projector.name if manifest.projector else None,
            fingerprint=manifest.fingerprint,
            starter=known.starter if known else False,
            sampling=known.sampling if known else Sampling(),
        )

    def _describe(self, manifest: Manifest, machine: Machine, settings: EngineSettings) -> ModelListing:
        files = self._files(manifest)
        return ModelListing(
            name=manifest.name,
            description=f"From {manifest.source}",
            size=manifest.size,
            installed=True,
            starter=False,
            vision=manifest.projector is not None,
            recommended=False,
            fit=_rate_files(files, machine, settings),
        )

    def _describe_own(self, name: str, machine: Machine, settings: EngineSettings) -> ModelListing | None:
        files, size, problem = None, 0, "The file is not there."
        try:
            path = parse_name(name, self._catalogue)
        except MaxwellError:
            return None
        if not isinstance(path, Path):
            return None
        try:
            if local.is_safetensors_folder(path):
                return None
            if files := self._find(path):
                size = local.size_of(files)
        except (MaxwellError, OSError) as error:
            files, problem = None, str(error)
        return ModelListing(
            name=files.name if files else str(path),
            description="Your own file",
            size=size,
            installed=files is not None,
            starter=False,
            vision=bool(files and files.projector),
            recommended=False,
            fit=_rate_files(files, machine, settings) if files else _unrated(problem),
            own=True,
        )


def _rate_files(files: ModelFiles, machine: Machine, settings: EngineSettings) -> Rating:
    try:
        return rate_file(files.weights, files.projector, machine, settings)
    except MaxwellError as error:
        return _unrated(error.cause)


def _unrated(cause: str) -> Rating:
    return Rating(level="unknown", usable=False, summary=cause)


def _announce(chosen: CatalogueModel, best: CatalogueModel, reporter: Reporter) -> None:
    later = f" To try {best.name} again, run `maxwell setup --model {best.name}`." if chosen != best else ""
    if chosen.starter:
        reporter.notice(
            f"Using {chosen.name}, a starter model: it is small and weak, so check its work.{later}"
        )
    elif later:
        reporter.notice(f"Using {chosen.name} instead.{later}")
