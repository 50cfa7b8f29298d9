"""One model on the Models page: what it is, how it fits, and the one thing to do with it next."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame

from app.core.downloads import Download
from app.host.files import format_size
from app.runtime.fit.rating import Rating
from app.runtime.models.library import ModelListing
from app.ui.settings.pieces import Paragraph, Tag, Tone
from app.ui.textbox import TextBox
from app.ui.theme import Theme
from app.ui.widgets import Bar, IconButton, Line, button, column, restyle, row, short_path

Verb = Literal["Download", "Resume", "Retry", "Pause", "Use", "Load", "Unload", "Cancel", ""]

_FITS: dict[str, tuple[str, Tone]] = {
    "gpu": ("Fits on the GPU", "good"),
    "split": ("GPU and CPU", "good"),
    "cpu": ("Runs on the CPU", "good"),
    "tight": ("Tight", "caution"),
    "too_big": ("Too big", "bad"),
    "unknown": ("Cannot be read", "bad"),
}


def fit_verdict(fit: Rating | None) -> tuple[str, Tone]:
    word, tone = _FITS[fit.level] if fit else ("", "plain")
    return ("Too slow", "caution") if fit and not fit.usable and tone == "good" else (word, tone)


@dataclass(frozen=True)
class ModelState:
    name: str
    listing: ModelListing | None
    """None for a repository that is still to be downloaded."""
    fit: Rating | None
    download: Download | None
    unfinished: int | None
    """The bytes that an earlier download left."""
    role: Literal["", "In use", "Chosen"]
    local: bool
    """Whether Maxwell runs its own engine now, and not another server."""

    @property
    def installed(self) -> bool:
        return bool(self.listing and self.listing.installed)

    @property
    def own(self) -> bool:
        return bool(self.listing and self.listing.own)

    @property
    def on_offer(self) -> bool:
        """In the catalogue, and not installed."""
        return bool(self.listing) and not self.installed and not self.own

    @property
    def verb(self) -> Verb:
        if self.download:
            return "Pause" if self.download.state == "running" else "Retry"
        if self.role == "In use":
            return "Unload" if self.installed else "Cancel"
        if self.installed:
            return "Use" if not self.role else "Load" if self.local else ""
        return "" if self.own else "Download" if self.unfinished is None else "Resume"

    @property
    def removable(self) -> bool:
        if self.own:
            return not self.role
        return self.role != "In use" and (
            self.installed or bool(self.download) or self.unfinished is not None
        )


class ModelCard(QFrame):
    acted = Signal(object)
    removal_requested = Signal(object)
    """Each with the `ModelState`."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._state: ModelState | None = None
        self._name = Line(look="strong", elide=Qt.TextElideMode.ElideMiddle)
        self._role, self._recommended, self._fit = Tag(), Tag(), Tag()
        self._about = Paragraph()
        self._bar = Bar("Download progress", 140)
        self._progress = Line(look="small")
        self._failure = TextBox("Why the download failed")
        self._failure.setObjectName("settings_failure")
        self.act = button("")
        self.act.setFixedWidth(96)
        self.act.clicked.connect(lambda: self.acted.emit(self._state))
        self.remove = IconButton(theme, "trash", "")
        self.remove.clicked.connect(lambda: self.removal_requested.emit(self._state))

        heading, progress, words = row(spacing=6), row(), column(spacing=4)
        for widget in (self._name, self._role, self._recommended, self._fit):
            heading.addWidget(widget)
        heading.addStretch(1)
        progress.addWidget(self._bar)
        progress.addWidget(self._progress, 1)
        words.addLayout(heading)
        words.addWidget(self._about)
        words.addLayout(progress)
        words.addWidget(self._failure)
        layout = row(self, (14, 10, 8, 10), 6)
        layout.addLayout(words, 1)
        layout.addSpacing(6)
        for control in (self.act, self.remove):
            policy = control.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            control.setSizePolicy(policy)
            layout.addWidget(control)

    def present(self, state: ModelState) -> None:
        if state == self._state:
            return
        self._state = state
        self.setAccessibleName(state.name)
        self._name.setText(Path(state.name).name if state.own else state.name)
        self._role.say(state.role, "accent")
        self._describe(state)
        self._show_download(state)
        self.act.setText(state.verb)
        self.act.setAccessibleName(f"{state.verb} {state.name}")
        self.act.setVisible(bool(state.verb))
        self.remove.set_icon("cross" if state.own else "trash")
        self.remove.setAccessibleName(f"{'Unlist' if state.own else 'Delete'} {state.name}")
        self.remove.setToolTip("Take it off this list. The file stays." if state.own else "Delete")
        self.remove.setVisible(state.removable)
        if bool(self.property("chosen")) != bool(state.role):
            self.setProperty("chosen", bool(state.role))
            restyle(self)

    def _describe(self, state: ModelState) -> None:
        listing = state.listing
        self._recommended.say("Recommended" if listing and listing.recommended else "", "accent")
        about = "From Hugging Face"
        if listing:
            facts = (
                format_size(listing.size) if listing.size else "",
                "reads images" if listing.vision else "",
                short_path(Path(state.name).parent) if state.own else listing.description,
            )
            about = "  ·  ".join(filter(None, facts))
        self._about.say(f"{about}\n{state.fit.summary}" if state.fit else about)
        self._fit.say(*fit_verdict(state.fit))

    def _show_download(self, state: ModelState) -> None:
        download, progress, done, total = state.download, "", 0.0, 0.0
        if download and download.state == "running":
            done, total = download.done, download.total
            progress = f"{done / total:.0%}  ·  {download.detail}" if total else download.detail
        elif state.unfinished is not None and state.role != "In use":
            done, total = state.unfinished, state.listing.size if state.listing else 0
            progress = f"{format_size(done)} so far"
        self._bar.set_progress(done, total)
        self._progress.setText(progress)
        self._progress.setVisible(bool(progress))
        failure = download.detail if download and download.state == "failed" else ""
        self._failure.setVisible(bool(failure))
        self._failure.set_text(failure)
