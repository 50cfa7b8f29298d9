"""The chosen model's download, under every page, with a way on whatever becomes of it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton

from app.core.setup.offers import Offer, own_offers
from app.ui.settings.pieces import Paragraph
from app.ui.widgets import Bar, Line, button, column, discard, row, styled
from app.wizard.page import Sitting


class DownloadStrip(QFrame):
    other_wanted = Signal()
    replaced = Signal()
    """The user has taken another model in place of the one that failed."""

    def __init__(self, sitting: Sitting) -> None:
        super().__init__()
        self.setAccessibleName("Download")
        self._sitting, self._brain = sitting, sitting.brain
        self._instead: list[QPushButton] = []
        self._failed = ""
        self._title, self._detail = Line(look="strong"), Paragraph()
        self._bar = Bar("Download progress", 160)
        self._act = button("Cancel")
        self._other = button("Use a file or a server", "link")
        self._act.clicked.connect(lambda: sitting.jobs.start(self._pause_or_resume))
        self._other.clicked.connect(self.other_wanted)

        words, self._ways = column(spacing=3), column(spacing=0)
        self._ways.addWidget(self._other, alignment=Qt.AlignmentFlag.AlignLeft)
        words.addWidget(self._title)
        words.addWidget(self._detail)
        words.addLayout(self._ways)
        layout = row(self, (14, 9, 10, 9), 12)
        layout.addLayout(words, 1)
        layout.addWidget(self._bar)
        layout.addWidget(self._act)
        self.hide()

    def present(self) -> None:
        download = self._brain.download
        failed = download.name if download and download.state == "failed" else ""
        if failed != self._failed:
            self._failed = failed
            while self._instead:
                discard(self._instead.pop())
            if failed:
                self._sitting.jobs.start(partial(self._offer_others, failed))
        self.setVisible(download is not None)
        if download is None:
            return
        name, running = download.name.replace("\\", "/").rpartition("/")[2], download.state == "running"
        share = f"{min(1, download.done / download.total):.0%}  ·  " if download.total else ""
        if running:
            title, detail, verb = f"Getting {name}", share + download.detail, "Cancel"
        elif failed:
            title, detail, verb = f"Could not get {name}", download.detail, "Retry"
        else:
            title, detail, verb = f"Stopped getting {name}", "What has arrived is kept.", "Resume"
        styled(self, "error" if failed else "card")
        self._title.setText(title)
        self._detail.say(detail)
        self._bar.set_progress(download.done, download.total if running else 0)
        self._act.setText(verb)
        self._act.setAccessibleName(f"{verb} the download")
        self._other.setVisible(not running)

    async def _pause_or_resume(self) -> None:
        if download := self._brain.download:
            await (self._brain.pause() if download.state == "running" else self._brain.fetch(download.name))

    async def _offer_others(self, failed: str) -> None:
        maxwell = self._sitting.maxwell
        offers = await own_offers(maxwell.folders, maxwell.settings)
        if failed == self._failed and not self._instead:
            for place, offer in enumerate(offers.instead_of(failed)):
                link = button(f"Use {offer.title[:40]} ({offer.cost})", "link")
                link.clicked.connect(partial(self._fetch, offer))
                self._instead.append(link)
                self._ways.insertWidget(place, link, alignment=Qt.AlignmentFlag.AlignLeft)

    def _fetch(self, offer: Offer, _checked: bool = False) -> None:
        self._sitting.jobs.start(partial(self._brain.fetch, offer.model))
        self.replaced.emit()
