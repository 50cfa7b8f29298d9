"""The first page. It names the recommended model and its size, so that the download can start early."""

from PySide6.QtWidgets import QCheckBox

from app.core.setup.brain import brain_of
from app.core.setup.interview import BRAIN, WELCOME
from app.core.setup.offers import Offer, own_offers
from app.ui.settings.pieces import Paragraph
from app.ui.widgets import Line, button, row, rule
from app.wizard.page import PageView, Sitting


class WelcomePage(PageView):
    def __init__(self, sitting: Sitting) -> None:
        super().__init__(WELCOME, sitting)
        self._offer: Offer | None = None
        self._heading = Line("Looking at this machine…", "strong")
        self._details = Paragraph(look="muted")
        self._get = QCheckBox()
        self._get.setAccessibleName("Get the recommended model")
        self._get.hide()
        other, line = button("Use another model, a file or a server", "link"), row()
        other.clicked.connect(lambda: self.wanted.emit(BRAIN))
        line.addWidget(other)
        line.addStretch(1)
        self.content.addWidget(rule())
        self.content.addSpacing(4)
        for widget in (self._heading, self._details, self._get):
            self.content.addWidget(widget)
        self.content.addLayout(line)

    async def fill(self) -> None:
        maxwell, download = self.sitting.maxwell, self.sitting.brain.download
        if chosen := download.name if download else brain_of(maxwell.settings):
            self._heading.setText(f"Your model: {chosen}")
            return
        offers = await own_offers(maxwell.folders, maxwell.settings)
        if (offer := offers.default) is None:
            self._heading.setText("No model in the catalogue fits this machine")
            self._details.say(f"{offers.machine}\nMax can use a server on another one.")
            return
        self._offer = offer
        self._heading.setText(f"Recommended for this machine: {offer.title}")
        fit = offer.fit.summary if offer.fit else ""
        self._details.say(f"{offers.machine}\n{offer.about}. {fit}\n{offers.engine}".strip())
        self._get.setText(f"{'Get it while I answer' if offer.download else 'Use it'} ({offer.cost})")
        self._get.setChecked(True)
        self._get.show()

    async def agree(self) -> None:
        if self._offer and self._get.isChecked():
            await self.sitting.brain.fetch(self._offer.model)
