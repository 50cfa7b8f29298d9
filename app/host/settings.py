"""settings.toml: what it may hold, and how it is read and changed. docs/settings.md describes each key."""

import difflib
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from tomlkit.exceptions import TOMLKitError

from app.host.files import explain, write_atomically
from app.protocol.errors import MaxwellError

ApprovalMode = Literal["ask", "auto", "all"]
KvType = Literal["f16", "q8_0", "q4_0"]

_SIZE_LIMIT = 1024 * 1024
_PER_WORKSPACE = ("approve", "context", "sandbox", "language")
_REMEDY = "Correct the file, or delete it to return to the defaults."


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class EndpointSettings(_Section):
    """An OpenAI-compatible server. Its key comes from the environment, never from this file."""

    base_url: str = ""
    model: str = ""
    context_size: Annotated[int, Field(ge=1024)] | None = None
    slot_folder: str = ""


class EngineSettings(_Section):
    """Whatever is left unset is chosen for this machine."""

    binary: str = ""
    context_size: Annotated[int, Field(ge=1024)] | None = None
    vram_limit: Annotated[float, Field(ge=0)] | None = None
    """In GiB. 0 keeps the model off the GPU."""
    kv_type: KvType | None = None
    kv_on_gpu: bool | None = None
    threads: Annotated[int, Field(ge=1)] | None = None
    unload_after_minutes: Annotated[float, Field(ge=0)] = 30
    rpc_workers: tuple[str, ...] = ()

    @field_validator("rpc_workers")
    @classmethod
    def _addresses(cls, workers: tuple[str, ...]) -> tuple[str, ...]:
        for worker in workers:
            if not re.fullmatch(r"[\w.-]+:\d{1,5}", worker):
                raise ValueError(f"{worker!r} is not HOST:PORT")
        return workers


class SnapshotSettings(_Section):
    enabled: bool = True
    disk_limit: Annotated[float, Field(gt=0)] = 10
    """In GiB."""
    every_turns: Annotated[int, Field(ge=1)] = 10
    idle_seconds: Annotated[float, Field(gt=0)] = 120


class ContextSettings(_Section):
    compact_at: Annotated[float, Field(ge=0.2, le=0.95)] = 0.75
    keep_messages: Annotated[int, Field(ge=0)] = 6
    prefill_ahead: bool = True


class WebSettings(_Section):
    searxng: str = ""
    """The address of a SearXNG server to search with."""
    timeout: Annotated[float, Field(gt=0, le=600)] = 20


class SandboxSettings(_Section):
    backend: Literal["auto", "bubblewrap", "landlock", "sandbox-exec", "docker", "podman", "off"] = "auto"
    image: Annotated[str, Field(pattern=r"^\w[\w.:/@-]*$")] = "python:3"
    """For docker and podman."""


class EditorSettings(_Section):
    font_size: Annotated[float, Field(ge=6, le=40)] | None = None
    """In points, for the terminal too."""
    indent_width: Annotated[int, Field(ge=1, le=16)] = 4
    """For a file that shows no habit of its own."""
    wrap: bool = False
    inline_completion: bool = True


class TerminalSettings(_Section):
    shell: str = ""
    scrollback: Annotated[int, Field(ge=0, le=100_000)] = 5000


class LanguageSettings(_Section):
    enabled: bool = True
    servers: dict[str, tuple[str, ...]] = {}
    """A language's name, and the command that starts its server. An empty command turns that one off."""


class Settings(_Section):
    model: str = ""
    approve: ApprovalMode = "auto"
    theme: Literal["system", "light", "dark"] = "system"
    endpoint: EndpointSettings = EndpointSettings()
    fast: EndpointSettings = EndpointSettings()
    engine: EngineSettings = EngineSettings()
    snapshots: SnapshotSettings = SnapshotSettings()
    context: ContextSettings = ContextSettings()
    web: WebSettings = WebSettings()
    sandbox: SandboxSettings = SandboxSettings()
    editor: EditorSettings = EditorSettings()
    terminal: TerminalSettings = TerminalSettings()
    language: LanguageSettings = LanguageSettings()


class SettingsFile:
    """A broken file is reported and left as it is. Changes keep the user's comments and order."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self) -> Settings:
        return self._validate(self._read())

    def change(self, **values: str | float | bool) -> Settings:
        """Set top-level keys and return the result."""
        document = self._read()
        document.update(values)
        settings = self._validate(document)
        try:
            write_atomically(self.path, tomlkit.dumps(document).encode())
        except OSError as error:
            raise explain(error, self.path) from error
        return settings

    def laid_over(self, base: Settings, data: bytes) -> Settings:
        """`base`, changed by the keys in `data`, which a workspace's own file holds."""
        own = self._validate(self._read(data)).model_dump(exclude_unset=True)
        merged = base.model_dump()
        for key, value in own.items():
            if key not in _PER_WORKSPACE:
                raise MaxwellError(
                    f"In {self.path}, {key} cannot be set for one workspace.",
                    f"Only these can: {', '.join(_PER_WORKSPACE)}.",
                )
            merged[key] = merged[key] | value if isinstance(value, dict) else value
        return Settings.model_validate(merged)

    def _read(self, data: bytes | None = None) -> tomlkit.TOMLDocument:
        try:
            if (self.path.stat().st_size if data is None else len(data)) > _SIZE_LIMIT:
                raise MaxwellError(f"{self.path} is over 1 MiB, too large for a settings file.", _REMEDY)
            return tomlkit.parse(
                self.path.read_text(encoding="utf-8-sig") if data is None else data.decode("utf-8-sig")
            )
        except FileNotFoundError:
            return tomlkit.document()
        except OSError as error:
            raise explain(error, self.path) from error
        except UnicodeDecodeError as error:
            raise MaxwellError(f"{self.path} is not UTF-8 text.", "Save it as UTF-8.") from error
        except TOMLKitError as error:
            raise MaxwellError(f"{self.path} is not valid TOML: {error}.", _REMEDY) from error

    def _validate(self, document: tomlkit.TOMLDocument) -> Settings:
        try:
            return Settings.model_validate(document.unwrap())
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(part for part in first["loc"] if isinstance(part, str))
            if first["type"] != "extra_forbidden":
                problem = f"{key} = {first['input']!r} is not allowed. {first['msg']}."
            else:
                close = difflib.get_close_matches(key, setting_names(), n=1)
                problem = f"there is no setting {key}." + (f" Did you mean {close[0]}?" if close else "")
            raise MaxwellError(f"In {self.path}, {problem}", _REMEDY) from error


def setting_names() -> list[str]:
    """Every key, dotted."""
    names = []
    defaults: dict[str, Any] = Settings().model_dump()
    for name, value in defaults.items():
        names += [f"{name}.{key}" for key in value] if isinstance(value, dict) else [name]
    return names
