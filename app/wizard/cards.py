"""Radio buttons with room for a description. Arrow keys move among those of one group."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QRadioButton, QSizePolicy

from app.core.setup.offers import Offer
from app.ui.settings.model_card import fit_verdict
from app.ui.settings.pieces import Paragraph, Tag, Tone
from app.ui.widgets import Line, column, row


class OptionCard(QRadioButton):
    def __init__(
        self, title: str, about: str, tags: Sequence[tuple[str, Tone]] = (), aside: str = ""
    ) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setAccessibleDescription(". ".join(filter(None, (*(tag for tag, _ in tags), aside, about))))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._content, heading = column(self, (40, 8, 14, 8), 2), row(spacing=6)
        self._content.addLayout(heading)
        heading.addWidget(Line(title, "strong", Qt.TextElideMode.ElideMiddle))
        for text, tone in tags:
            heading.addWidget(tag := Tag())
            tag.say(text, tone)
        heading.addStretch(1)
        heading.addWidget(Line(aside, "small"))
        self._content.addWidget(Paragraph(about))

    def leave_to_arrow_keys(self) -> None:
        """Tab should stop at a group's checked card. Qt sees to that only once the group has had the focus."""
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def sizeHint(self) -> QSize:
        return self._content.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._content.minimumSize()


def offer_card(offer: Offer) -> OptionCard:
    tags: list[tuple[str, Tone]] = [
        ("In use" if offer.in_use else "", "accent"),
        ("Recommended" if offer.recommended else "", "accent"),
        fit_verdict(offer.fit),
    ]
    about = f"{offer.about}\n{offer.fit.summary}" if offer.fit else offer.about
    return OptionCard(offer.title, about, [tag for tag in tags if tag[0]], offer.cost)
