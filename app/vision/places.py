"""Finds the `file:line`s of a workspace in text that was read from a screen."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Place:
    path: Path
    name: str
    """As the workspace shows it."""
    line: int

    def __str__(self) -> str:
        return f"{self.name}:{self.line}"
