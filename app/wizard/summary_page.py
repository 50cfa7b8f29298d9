"""Every answer on one page, each leading back to its question."""

from functools import partial

from app.core.setup.brain import brain_of
from app.core.setup.interview import BRAIN, PAGES, SUMMARY, Page
from app.ui.settings.pieces import Paragraph
from app.ui.widgets import Line, RowButton, column, short_path
from app.wizard.page import PageView, Sitting


class SummaryPage(PageView):
    def __init__(self, sitting: Sitting) -> None:
        super().__init__(SUMMARY, sitting)
        self._rows, download = column(spacing=0), sitting.brain.download
        for page in PAGES:
            if page is BRAIN:
                self._add(page, page.name, download.name if download else brain_of(sitting.maxwell.settings))
            for question in page.questions:
                self._add(page, question.label, question.told(sitting.answers.current[question.key]))
        self.content.addLayout(self._rows)
        self.content.addWidget(Paragraph(f"The files are in {short_path(sitting.maxwell.folders.home)}"))

    def _add(self, page: Page, label: str, answer: str) -> None:
        line, name = RowButton("row", (8, 4, 8, 4)), Line(label, "muted")
        line.setAccessibleName(f"Change {label}")
        line.setAccessibleDescription(answer)
        line.clicked.connect(partial(self._go, page))
        name.setFixedWidth(name.fontMetrics().averageCharWidth() * 28)
        line.content.addWidget(name)
        line.content.addWidget(Line(answer or "—", "" if answer else "muted"), 1)
        self._rows.addWidget(line)

    def _go(self, page: Page, _checked: bool = False) -> None:
        self.wanted.emit(page)
