"""Which language a file is in, and the servers that are known for it."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from app.host.folders import RESOURCES
from app.host.settings import LanguageSettings
from app.protocol.record import Record
from app.workspace.workspace import is_secret


class KnownServer(Record):
    """resources/language-servers.toml explains the fields, and those of `Language`."""

    model_config = ConfigDict(extra="forbid")

    command: tuple[str, ...]
    passive: bool = False
    options: dict[str, Any] = Field(default_factory=dict)
    environment: dict[str, str] = Field(default_factory=dict)
    interpreter: str = ""

    @property
    def name(self) -> str:
        return Path(self.command[0]).stem.removesuffix("-langserver")


class Language(Record):
    model_config = ConfigDict(extra="forbid")

    title: str
    names: tuple[str, ...]
    suffixes: dict[str, str]
    watched: tuple[str, ...] = ()
    install: str = ""
    servers: tuple[KnownServer, ...] = ()

    def chosen(self, settings: LanguageSettings) -> tuple[str, ...] | None:
        """The command that the settings give it, if they do."""
        return next((settings.servers[name] for name in self.names if name in settings.servers), None)


@cache
def known_languages() -> tuple[Language, ...]:
    table = tomllib.loads((RESOURCES / "language-servers.toml").read_text(encoding="utf-8"))
    return tuple(map(Language.model_validate, table["language"]))


def language_of(path: Path, settings: LanguageSettings) -> Language | None:
    """None for a file that no server is to see. A key of the settings that is no language's name is a suffix."""
    if not settings.enabled or is_secret(path):
        return None
    suffix = path.suffix.lower()
    language = next((each for each in known_languages() if suffix in each.suffixes), None)
    key = suffix[1:]
    if key in settings.servers and not (language and key in language.names):
        kind = language.suffixes[suffix] if language else key
        language = Language(title=f"{suffix} files", names=(key,), suffixes={suffix: kind})
    return language if language and language.chosen(settings) != () else None
