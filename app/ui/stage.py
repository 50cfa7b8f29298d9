"""How a feature joins the window and the core."""

from dataclasses import dataclass

from app.core.application import Maxwell
from app.core.session import Session
from app.ui.jobs import Jobs
from app.ui.window import MainWindow


@dataclass(frozen=True)
class Stage:
    window: MainWindow
    maxwell: Maxwell
    jobs: Jobs


class Part:
    """One feature. It is made once the core is open, and adds its own panels and actions to the window."""

    async def prepare(self) -> None:
        """Once, at the start. The model is not loaded, nor downloaded, until this has returned."""

    async def enter(self, session: Session) -> None:
        """A folder has been opened. The session stays the same until `leave`, whatever its conversation."""

    async def leave(self) -> None:
        """The folder is being left, or the program is ending. Ask nothing, lose nothing, leave nothing running."""
