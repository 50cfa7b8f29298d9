"""What the wizard's pages have in common."""

from dataclasses import dataclass

from PySide6.QtCore import Signal

from app.core.application import Maxwell
from app.core.setup.answers import Answers
from app.core.setup.bookmark import Bookmark
from app.core.setup.brain import Brain
from app.core.setup.interview import Page
from app.runtime.discovery import Surroundings
from app.ui.jobs import Jobs
from app.ui.settings.pieces import Paragraph, ScrollingPage
from app.ui.theme import Theme


@dataclass(frozen=True)
class Sitting:
    """What one opening of the wizard works with."""

    maxwell: Maxwell
    theme: Theme
    jobs: Jobs
    """They end with the dialog, and report in it."""
    answers: Answers
    brain: Brain
    bookmark: Bookmark
    surroundings: Surroundings


class PageView(ScrollingPage):
    """It is made anew each time that it is shown, and so holds today's answers."""

    wanted = Signal(object)
    """Another `Page`, to go to."""
    noted = Signal(str)
    """Something that the user should know, even on a later page."""

    def __init__(self, page: Page, sitting: Sitting) -> None:
        super().__init__(page.name)
        self.page, self.sitting = page, sitting
        self.content.addWidget(Paragraph(page.title, "headline"))
        self.about = Paragraph(page.about, "muted")
        self.content.addWidget(self.about)
        self.content.addSpacing(4)

    async def fill(self) -> None:
        """Slow work, while the page shows. It is cancelled when the page is left."""

    async def keep(self) -> None:
        """Save what was typed. The user is leaving the page, or closing the wizard."""

    async def agree(self) -> None:
        """The user has pressed Next, so a download may begin. If it raises, the page stays."""
