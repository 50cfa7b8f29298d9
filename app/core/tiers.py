"""Two tiers of model: smart for the user, fast for background work. By default they are one and the same."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from app.core.keys import FAST_VARIABLE, SMART_VARIABLE, Keys
from app.core.switchable import SwitchableModel, Tier
from app.host.folders import Folders
from app.host.settings import EndpointSettings, EngineSettings, Settings
from app.host.settings_file import SettingsFile
from app.llm.pause import Pause
from app.protocol.bus import EventBus
from app.runtime.cache.snapshots import SnapshotFolder
from app.runtime.endpoint import Endpoint
from app.runtime.local import LocalEngine, ModelChoice
from app.runtime.measurements import digest
from app.runtime.served import ServedModel
from app.runtime.sharing.shared import SharedModel
from app.runtime.status import StatusBoard

MAIN_ENGINE = "engine"


def is_other_server(settings: Settings) -> bool:
    """Whether the environment names one server and the file another."""
    url = os.environ.get("MAXWELL_BASE_URL")
    return bool(url) and settings.endpoint.base_url not in ("", url)


def smart_endpoint(settings: Settings) -> EndpointSettings:
    """The environment wins over the file. An empty `base_url` means Maxwell's own engine."""
    url, model = os.environ.get("MAXWELL_BASE_URL"), os.environ.get("MAXWELL_MODEL")
    # What the file says of one server must not be applied to another.
    endpoint = EndpointSettings() if is_other_server(settings) else settings.endpoint
    return endpoint.model_copy(
        update={"base_url": url or endpoint.base_url, "model": model or endpoint.model}
    )


@dataclass
class _SavedChoice:
    """The `model` setting. An automatic choice is written there, so that it does not change by itself later."""

    file: SettingsFile
    name: str
    """What the engine last took the setting to be."""

    def current(self) -> str:
        self.name = self.file.load().model
        return self.name

    def settle_on(self, name: str) -> None:
        if not self.file.load().model:
            self.name = name
            self.file.change(model=name)


@dataclass(frozen=True)
class _FixedChoice:
    name: str

    def current(self) -> str:
        return self.name

    def settle_on(self, name: str) -> None:
        pass


@dataclass(frozen=True)
class _Builder:
    folders: Folders
    settings: Settings
    board: StatusBoard
    keys: Keys

    def endpoint(self, endpoint: EndpointSettings, key_variable: str) -> Tier:
        snapshots = self._snapshots(Path(endpoint.slot_folder).expanduser()) if endpoint.slot_folder else None
        find_key = partial(self.keys.find, endpoint.base_url, key_variable)
        source = Endpoint(endpoint, find_key, self.folders, snapshots, self.board)
        served = ServedModel(source, snapshots, self.settings.snapshots, unload_after=0)
        if snapshots is None:
            return served
        # Only one process can know what the server's slot holds.
        name = f"endpoint-{digest(endpoint.base_url, endpoint.model)}"
        return SharedModel(served, self.folders.running, name, self.board)

    def local(
        self, name: str, choice: ModelChoice, engine: EngineSettings, snapshots: SnapshotFolder | None
    ) -> Tier:
        kept = snapshots if self.settings.snapshots.enabled else None
        source = LocalEngine(name, choice, engine, self.folders, kept, self.board)
        # Given the folder even with snapshots off, so that deleting a conversation deletes its old ones.
        served = ServedModel(source, snapshots, self.settings.snapshots, engine.unload_after_minutes * 60)
        return SharedModel(served, self.folders.running, name, self.board)

    def folder(self, path: Path) -> SnapshotFolder:
        return SnapshotFolder(path, int(self.settings.snapshots.disk_limit * 1024**3))

    def _snapshots(self, path: Path) -> SnapshotFolder | None:
        return self.folder(path) if self.settings.snapshots.enabled else None


def _smart_recipe(settings: Settings) -> object:
    """All that the smart tier is made from, but for the name of the model."""
    endpoint = smart_endpoint(settings)
    return endpoint if endpoint.base_url else settings.engine, settings.snapshots


def _fast_recipe(settings: Settings) -> object:
    return (
        (settings.fast, settings.engine, settings.snapshots) if settings.fast != EndpointSettings() else None
    )


class Tiers:
    """`smart` and `fast` stay the same objects whatever stands behind them."""

    def __init__(
        self, folders: Folders, settings: Settings, board: StatusBoard, keys: Keys | None = None
    ) -> None:
        self._folders = folders
        self._settings = settings
        self._board = board
        self._keys = keys or Keys(folders.home)
        self.pause = Pause()
        self._choice: _SavedChoice | None = None
        self.smart = SwitchableModel(self._make_smart(), self.pause)
        self.fast = SwitchableModel(self._make_fast(), self.pause)

    def suit(self, settings: Settings) -> bool:
        return self._smart_suits(settings) and self._fast_suits(settings)

    def follow(self, settings: Settings) -> bool:
        """Replace each tier that these settings would make otherwise. True if the smart one was replaced."""
        smart_suits, fast_suits = self._smart_suits(settings), self._fast_suits(settings)
        self._settings = settings
        if not smart_suits:
            self.smart.replace(self._make_smart())
        if not fast_suits:
            self.fast.replace(self._make_fast())
        return not smart_suits

    async def close(self) -> None:
        """Save the caches and end the engines. A later request loads them again."""
        try:
            await self.smart.close()
        finally:
            await self.fast.close()

    def _smart_suits(self, settings: Settings) -> bool:
        same_model = self._choice is None or self._choice.name == settings.model
        return same_model and _smart_recipe(settings) == _smart_recipe(self._settings)

    def _fast_suits(self, settings: Settings) -> bool:
        return _fast_recipe(settings) == _fast_recipe(self._settings)

    def _make_smart(self) -> Tier:
        folders, settings = self._folders, self._settings
        shown = _Builder(folders, settings, self._board, self._keys)
        if (endpoint := smart_endpoint(settings)).base_url:
            self._choice = None
            return shown.endpoint(endpoint, SMART_VARIABLE)
        self._choice = _SavedChoice(SettingsFile(folders.settings), settings.model)
        return shown.local(MAIN_ENGINE, self._choice, settings.engine, shown.folder(folders.snapshots))

    def _make_fast(self) -> Tier | SwitchableModel:
        settings = self._settings
        unseen = _Builder(self._folders, settings, StatusBoard(EventBus()), self._keys)
        if settings.fast.base_url:
            return unseen.endpoint(settings.fast, FAST_VARIABLE)
        if not settings.fast.model:
            return self.smart
        # On the CPU: the GPU's memory belongs to the user's model.
        engine = EngineSettings(
            binary=settings.engine.binary,
            context_size=settings.fast.context_size or 4096,
            vram_limit=0,
            threads=settings.engine.threads,
            unload_after_minutes=settings.engine.unload_after_minutes,
        )
        return unseen.local("fast-engine", _FixedChoice(settings.fast.model), engine, None)
