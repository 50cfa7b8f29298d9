"""settings.toml: what it may hold, and how it is read and changed. docs/settings.md describes each key."""

import codecs
import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import tomlkit
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from tomlkit.exceptions import TOMLKitError

from app.host.files import explain, write_atomically
from app.host.toml_edits import with_value
from app.protocol.errors import MaxwellError

ApprovalMode = Literal["ask", "auto", "all"]
KvType = Literal["f16", "q8_0", "q4_0"]

_SIZE_LIMIT = 1024 * 1024
_PER_WORKSPACE = ("approve", "context", "sandbox", "language")
_REMEDY = "Correct the file, or delete it to return to the defaults."


@dataclass(frozen=True)
class About:
    """How a key or a section is shown to the user."""

    title: str
    help: str = ""
    unit: str = ""
    unset: str = "Automatic"
    """What leaving it empty means."""
    page: str = ""
    """For a section or a top-level key. By default a section has a page of its own."""


def _web_address(text: str) -> str:
    if text and not re.fullmatch(r"(?i)https?://[^\s/]\S*", text.strip()):
        raise ValueError("Write it as http://HOST:PORT/PATH")
    return text


def _host_and_port(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+:\d{1,5}", text):
        raise ValueError(f"{text!r} is not HOST:PORT")
    return text


def _image_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.:/@-]*", text):
        raise ValueError("An image is named like python:3")
    return text


_WebAddress = Annotated[str, AfterValidator(_web_address)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class EndpointSettings(_Section):
    """An OpenAI-compatible server. Its key comes from the keyring or the environment, never from this file."""

    base_url: Annotated[
        _WebAddress, About("Address", "Such as http://localhost:8080/v1.", unset="No server")
    ] = ""
    model: Annotated[str, About("Model name", "Needed if the server offers more than one.")] = ""
    context_size: Annotated[
        int | None, Field(ge=1024), About("Context size", "For a server that does not say.", "tokens")
    ] = None
    slot_folder: Annotated[
        str,
        About("Slot folder", "The --slot-save-path of your own llama-server, for snapshots.", unset="None"),
    ] = ""


class EngineSettings(_Section):
    """Whatever is left unset is chosen for this machine."""

    binary: Annotated[
        str, About("Program", "The path of your own llama-server, or “build” to compile one.")
    ] = ""
    context_size: Annotated[
        int | None,
        Field(ge=1024),
        About("Context size", "How much the model can hold in mind. More takes more memory.", "tokens"),
    ] = None
    vram_limit: Annotated[
        float | None,
        Field(ge=0),
        About("GPU memory limit", "0 keeps the model off the GPU.", "GiB", unset="No limit"),
    ] = None
    kv_type: Annotated[
        KvType | None, About("KV cache type", "q8_0 halves the cache's memory, and q4_0 halves it again.")
    ] = None
    kv_on_gpu: Annotated[
        bool | None, About("KV cache on the GPU", "Off keeps it in RAM, and leaves the GPU to the weights.")
    ] = None
    threads: Annotated[
        int | None, Field(ge=1), About("CPU threads", "By default as tuned, or one for each physical core.")
    ] = None
    unload_after_minutes: Annotated[
        float,
        Field(ge=0),
        About("Unload when idle for", "The cache is saved and the memory freed. 0 is never.", "minutes"),
    ] = 30
    rpc_workers: Annotated[
        tuple[Annotated[str, AfterValidator(_host_and_port)], ...],
        About(
            "RPC workers", "Other machines that hold part of the model: one HOST:PORT a line.", unset="None"
        ),
    ] = ()


class SnapshotSettings(_Section):
    enabled: Annotated[
        bool, About("Keep snapshots", "A conversation then resumes without being read again.")
    ] = True
    disk_limit: Annotated[float, Field(gt=0), About("Disk limit", "For all snapshots together.", "GiB")] = 10
    every_turns: Annotated[
        int, Field(ge=1), About("Save at least every", "Even if the model is never idle.", "turns")
    ] = 10
    idle_seconds: Annotated[
        float,
        Field(gt=0),
        About("Save when idle for", "Background jobs, such as titles, wait as long.", "seconds"),
    ] = 120


class ContextSettings(_Section):
    compact_at: Annotated[
        float,
        Field(ge=0.2, le=0.95),
        About("Compact at", "The share of the context, 0.2 to 0.95, at which old messages are summarised."),
    ] = 0.75
    keep_messages: Annotated[
        int, Field(ge=0), About("Keep the last", "Compaction leaves these word for word.", "messages")
    ] = 6
    prefill_ahead: Annotated[bool, About("Read ahead", "Let the model read while you type.")] = True


class WebSettings(_Section):
    searxng: Annotated[
        _WebAddress, About("SearXNG server", "The address of a server to search with.", unset="None")
    ] = ""
    timeout: Annotated[
        float, Field(gt=0, le=600), About("Time limit", "For a search or a request.", "seconds")
    ] = 20


class SandboxSettings(_Section):
    backend: Annotated[
        Literal["auto", "bubblewrap", "landlock", "sandbox-exec", "docker", "podman", "off"],
        About("Back end", "What confines Max's commands. “auto” takes the best that works here."),
    ] = "auto"
    image: Annotated[str, AfterValidator(_image_name), About("Container image", "For docker and podman.")] = (
        "python:3"
    )


class EditorSettings(_Section):
    font_size: Annotated[
        float | None, Field(ge=6, le=40), About("Font size", "For the terminal too.", "points")
    ] = None
    indent_width: Annotated[
        int, Field(ge=1, le=16), About("Indent width", "For a file that shows no habit of its own.", "spaces")
    ] = 4
    wrap: Annotated[bool, About("Wrap long lines", "Instead of scrolling sideways.")] = False
    inline_completion: Annotated[
        bool, About("Inline completion", "Suggest code while you type, if the model can. Tab accepts it.")
    ] = True


class TerminalSettings(_Section):
    shell: Annotated[str, About("Shell", "The program that a new terminal runs.", unset="Your own")] = ""
    scrollback: Annotated[
        int, Field(ge=0, le=100_000), About("Scrollback", "How much output each terminal keeps.", "lines")
    ] = 5000


class LanguageSettings(_Section):
    enabled: Annotated[
        bool, About("Use language servers", "Those that are installed give diagnostics and completion.")
    ] = True
    servers: Annotated[
        dict[str, tuple[str, ...]],
        About("Commands", 'One language a line, such as python = ["pylsp"]. [] turns its server off.'),
    ] = {}


class DesktopSettings(_Section):
    hotkey: Annotated[
        str, About("Screen question", "The key that asks about the screen, from any program.", unset="No key")
    ] = "Ctrl+Alt+M"
    start_at_login: Annotated[bool, About("Start at login", "Hidden, in the tray.")] = False
    close_to_tray: Annotated[
        bool, About("Stay in the tray", "Closing the window leaves Max running, where there is a tray.")
    ] = True
    notifications: Annotated[
        bool, About("Notifications", "For approvals and finished work, while you are in another window.")
    ] = True


class Settings(_Section):
    theme: Annotated[
        Literal["system", "light", "dark"], About("Theme", "“system” follows the desktop as it changes.")
    ] = "system"
    approve: Annotated[
        ApprovalMode,
        About(
            "Approvals",
            "“ask” asks before each edit and command. “auto” lets edits in the folder and harmless "
            "sandboxed commands run. “all” never asks.",
        ),
    ] = "auto"
    model: Annotated[
        str,
        About(
            "Model",
            "A catalogue name, owner/repo[:QUANT] or a GGUF file. It is downloaded if need be.",
            unset="The best that fits",
            page="Engine",
        ),
    ] = ""
    model_files: Annotated[
        tuple[str, ...],
        About(
            "Your model files",
            "GGUF files to list among the models, one a line.",
            unset="None",
            page="Engine",
        ),
    ] = ()
    engine: Annotated[EngineSettings, About("Engine", "A change here loads the model again.")] = (
        EngineSettings()
    )
    endpoint: Annotated[
        EndpointSettings,
        About(
            "Another server",
            "An OpenAI-compatible server, in place of Maxwell's engine.",
            page="Servers",
        ),
    ] = EndpointSettings()
    fast: Annotated[
        EndpointSettings,
        About(
            "Fast tier",
            "A second model, for background work such as titles. With a name and no address it runs on the CPU.",
            page="Servers",
        ),
    ] = EndpointSettings()
    context: Annotated[ContextSettings, About("Context")] = ContextSettings()
    snapshots: Annotated[
        SnapshotSettings,
        About(
            "Snapshots", "The KV cache, kept on disk. A change here loads the model again.", page="Context"
        ),
    ] = SnapshotSettings()
    sandbox: Annotated[SandboxSettings, About("Sandbox")] = SandboxSettings()
    web: Annotated[WebSettings, About("Web")] = WebSettings()
    desktop: Annotated[DesktopSettings, About("Desktop")] = DesktopSettings()
    editor: Annotated[EditorSettings, About("Editor")] = EditorSettings()
    language: Annotated[LanguageSettings, About("Language servers", page="Editor")] = LanguageSettings()
    terminal: Annotated[TerminalSettings, About("Terminal")] = TerminalSettings()


class SettingsFile:
    """A broken file is reported and left as it is. Changes keep the user's comments and order."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self) -> Settings:
        return self._validate(self._read())

    def change(self, **values: object) -> Settings:
        """Set these dotted keys in the file as it is now, and return the result. None removes a key."""
        before = self._read()
        self._validate(before)
        text = self._decode(before)
        for key, value in values.items():
            text = with_value(text, key, value)
        mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
        after = mark + text.encode(errors="replace")
        settings = self._validate(after)
        if after != before:
            self._write(after)
        return settings

    def create(self) -> None:
        """Make sure that there is a file to open."""
        if not self.path.exists():
            self._write(b"# Maxwell's settings. Saving this file applies them.\n")

    def laid_over(self, base: Settings, data: bytes) -> Settings:
        """`base`, changed by the keys in `data`, which a workspace's own file holds."""
        own = self._validate(data).model_dump(exclude_unset=True)
        merged = base.model_dump()
        for key, value in own.items():
            if key not in _PER_WORKSPACE:
                raise MaxwellError(
                    f"In {self.path}, {key} cannot be set for one workspace.",
                    f"Only these can: {', '.join(_PER_WORKSPACE)}.",
                )
            merged[key] = merged[key] | value if isinstance(value, dict) else value
        return Settings.model_validate(merged)

    def keys_in(self, data: bytes) -> list[str]:
        """The dotted keys that `data` sets."""
        return _dotted(self._validate(data).model_dump(exclude_unset=True))

    def _read(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                return file.read(_SIZE_LIMIT + 1)
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise explain(error, self.path) from error

    def _write(self, data: bytes) -> None:
        try:
            write_atomically(self.path, data)
        except OSError as error:
            raise explain(error, self.path) from error

    def _decode(self, data: bytes) -> str:
        if len(data) > _SIZE_LIMIT:
            raise MaxwellError(f"{self.path} is over 1 MiB, too large for a settings file.", _REMEDY)
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise MaxwellError(f"{self.path} is not UTF-8 text.", "Save it as UTF-8.") from error

    def _validate(self, data: bytes) -> Settings:
        try:
            return Settings.model_validate(tomlkit.parse(self._decode(data)).unwrap())
        except TOMLKitError as error:
            raise MaxwellError(f"{self.path} is not valid TOML: {error}.", _REMEDY) from error
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(part for part in first["loc"] if isinstance(part, str))
            if first["type"] != "extra_forbidden":
                problem = f"{key} = {first['input']!r} is not allowed. {complaint(error)}"
            else:
                close = difflib.get_close_matches(key, setting_names(), n=1)
                problem = f"there is no setting {key}." + (f" Did you mean {close[0]}?" if close else "")
            raise MaxwellError(f"In {self.path}, {problem}", _REMEDY) from error


def complaint(error: ValidationError) -> str:
    """The first thing that is wrong, as a sentence."""
    message = error.errors()[0]["msg"].removeprefix("Value error, ").partition(", unable to parse")[0]
    return (
        re.sub(r"^Input ", "It ", message).replace("valid integer", "whole number").replace("tuple", "list")
        + "."
    )


def setting_names() -> list[str]:
    """Every key, dotted."""
    return _dotted(Settings().model_dump())


def _dotted(values: Mapping[str, Any]) -> list[str]:
    names = []
    for name, value in values.items():
        names += [f"{name}.{key}" for key in value] if isinstance(value, dict) else [name]
    return names
