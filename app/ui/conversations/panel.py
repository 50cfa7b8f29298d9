"""The sidebar, joined to the store."""

from PySide6.QtCore import QSettings

from app.core.session import Session
from app.store.filing import Filing
from app.ui.conversations.finder import Finder
from app.ui.conversations.organiser import Organiser
from app.ui.conversations.sidebar import Sidebar
from app.ui.jobs import Action
from app.ui.stage import Stage


class Panel:
    def __init__(self, stage: Stage, changed: Action) -> None:
        self._database = stage.maxwell.database
        self.sidebar = Sidebar(stage.window.theme)
        self.organiser = Organiser(stage, self.sidebar, changed)
        self._finder = Finder(stage, self.sidebar)
        self._memory = QSettings(str(stage.maxwell.folders.home / "window.ini"), QSettings.Format.IniFormat)
        if isinstance(folded := self._memory.value("folded"), str):
            self.sidebar.list.folded = set(folded.splitlines())

    def remember(self) -> None:
        if self.sidebar.list.rows:
            self._memory.setValue("folded", "\n".join(sorted(self.sidebar.list.folded)))

    def enter(self, session: Session) -> None:
        self.organiser.filing = Filing(self._database, session.workspace)
        self._finder.enter(session.workspace)

    async def refresh(self, session: Session) -> None:
        if (filing := self.organiser.filing) is None:
            return
        listing = await filing.listing()
        if filing is self.organiser.filing:
            self.sidebar.list.set_listing(listing, session.conversation)
            self.sidebar.set_empty(not (listing.conversations or listing.groups))
            self._finder.refresh()
