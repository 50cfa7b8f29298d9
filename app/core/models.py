"""The models on offer and on this machine, as the settings see them. Everything here blocks."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from app.host.files import free_bytes
from app.host.folders import Folders
from app.host.hardware import Machine, detect_machine
from app.host.settings import Settings
from app.protocol.errors import MaxwellError
from app.protocol.progress import Reporter
from app.runtime.engines.provision import ensure_engine, installed_engine
from app.runtime.models.catalogue import load_catalogue
from app.runtime.models.files import ModelFiles
from app.runtime.models.library import ModelLibrary, ModelListing
from app.runtime.models.names import parse_name


@dataclass(frozen=True)
class Survey:
    machine: Machine
    free_disk: int
    models: list[ModelListing]
    unfinished: dict[str, int]
    """The bytes so far of each download that was begun."""
    chosen: str
    """The `model` setting, spelled as in `models`."""


def survey(folders: Folders, settings: Settings) -> Survey:
    machine, library = detect_machine(), ModelLibrary(folders)
    try:
        models = rated_models(folders, settings, machine)
    except MaxwellError:
        # The engine's own status says what is wrong with the user's binary.
        models = library.listing(machine, settings.engine, None, _own_files(settings))
    return Survey(
        machine,
        free_bytes(folders.models),
        models,
        library.unfinished(),
        listed_name(folders, settings.model),
    )


def rated_models(folders: Folders, settings: Settings, machine: Machine) -> list[ModelListing]:
    engine = installed_engine(folders, settings.engine, machine)
    return ModelLibrary(folders).listing(machine, settings.engine, engine, _own_files(settings))


def listed_name(folders: Folders, name: str) -> str:
    """A model has several spellings. This is the one in listings, or `name` itself if it is no model's."""
    with suppress(MaxwellError):
        target = parse_name(name, load_catalogue())
        name = str(target) if isinstance(target, Path) else target.name
        if files := ModelLibrary(folders).find(name):
            return files.name
    return name


def fetch_model(folders: Folders, settings: Settings, name: str, reporter: Reporter) -> ModelFiles:
    """The engine and the named model, or else the best one that can be had."""
    machine, library = detect_machine(), ModelLibrary(folders)
    if name:
        # A misspelt name or a file that is no model should fail before the engine is built.
        parse_name(name, load_catalogue())
        library.find(name)
    engine = ensure_engine(folders, settings.engine, machine, reporter)
    if name:
        return library.ensure(name, engine, machine, reporter)
    return library.ensure_default(engine, machine, reporter, settings.engine)


def own_file(folders: Folders, name: str) -> str | None:
    """The full path of the user's GGUF file, if that is what `name` means. What can be no model raises."""
    target = parse_name(name, load_catalogue())
    if not isinstance(target, Path):
        return None
    files = ModelLibrary(folders).find(name)
    if files is None and not target.is_dir():
        raise MaxwellError(f"There is no model at {target}.", "Check the path.")
    return files.name if files and files.name == str(files.weights) else None


def _own_files(settings: Settings) -> tuple[str, ...]:
    return (*settings.model_files, settings.model)
