"""Colours and fonts, light and dark."""

from pathlib import Path
from string import Template
from typing import Literal, NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from app.host.folders import RESOURCES

Mode = Literal["system", "light", "dark"]
MODES: tuple[Mode, ...] = ("system", "light", "dark")
Ink = Literal["text", "muted", "accent", "on_accent", "good", "bad", "caution"]
"""The colours that icons are drawn in."""

_MONOSPACE = ["JetBrains Mono", "SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono"]


class Colours(NamedTuple):
    page: str
    panel: str
    card: str
    raised: str
    border: str
    strong_border: str
    text: str
    muted: str
    accent: str
    accent_hover: str
    accent_wash: str
    on_accent: str
    selection: str
    good: str
    good_wash: str
    bad: str
    bad_wash: str
    caution: str
    caution_wash: str
    keyword: str
    string: str
    number: str
    function: str
    kind: str


LIGHT = Colours(
    page="#ffffff",
    panel="#f5f6f9",
    card="#f8f9fb",
    raised="#eaecf2",
    border="#e1e4eb",
    strong_border="#c6cbd7",
    text="#1d212b",
    muted="#616879",
    accent="#4b50d8",
    accent_hover="#3c41c2",
    accent_wash="#eeeffd",
    on_accent="#ffffff",
    selection="#cdd1fa",
    good="#17753c",
    good_wash="#e3f6e8",
    bad="#c0292f",
    bad_wash="#fdeceb",
    caution="#8f5c00",
    caution_wash="#fff7e3",
    keyword="#8a35c4",
    string="#1d7347",
    number="#ad4e0a",
    function="#245bc7",
    kind="#0a7183",
)

DARK = Colours(
    page="#191b22",
    panel="#14161b",
    card="#1f222a",
    raised="#2a2e39",
    border="#2c303b",
    strong_border="#444a5a",
    text="#e1e4ec",
    muted="#959cae",
    accent="#919bff",
    accent_hover="#a9b1ff",
    accent_wash="#262a42",
    on_accent="#12142b",
    selection="#3b427a",
    good="#6fd394",
    good_wash="#1b3327",
    bad="#ff8a88",
    bad_wash="#3a2226",
    caution="#eab95f",
    caution_wash="#2e291d",
    keyword="#cd9cf7",
    string="#9ad6a0",
    number="#f0ab76",
    function="#85b5ff",
    kind="#6fd2dc",
)


class Theme(QObject):
    """Styles the whole application. Widgets that paint for themselves read `colours` and heed `changed`."""

    changed = Signal()

    def __init__(self, application: QApplication, mode: Mode = "system") -> None:
        super().__init__()
        self._application = application
        self._system = application.styleHints().colorScheme()
        self.mode: Mode = "system"
        self.colours = LIGHT

        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
        font.setPointSizeF(max(font.pointSizeF(), 10))
        self.font = font
        self.small = QFont(font)
        self.small.setPointSizeF(font.pointSizeF() * 0.88)
        self.monospace = QFont(font)
        self.monospace.setFamilies([_monospace_family()])
        self.monospace.setStyleHint(QFont.StyleHint.Monospace)
        self.monospace.setPointSizeF(font.pointSizeF() * 0.94)

        application.setStyle("Fusion")
        application.setFont(font)
        self._request(mode)
        self._apply()
        application.styleHints().colorSchemeChanged.connect(self._follow)

    def set_mode(self, mode: Mode) -> None:
        if mode != self.mode:
            self._request(mode)
            self._apply()

    def ink(self, name: Ink) -> str:
        colour: str = getattr(self.colours, name)
        return colour

    def _request(self, mode: Mode) -> None:
        """Ask for title bars and native dialogs to match, on the systems that allow it."""
        self.mode = mode
        schemes = {
            "system": Qt.ColorScheme.Unknown,
            "light": Qt.ColorScheme.Light,
            "dark": Qt.ColorScheme.Dark,
        }
        hints = self._application.styleHints()
        hints.setColorScheme(schemes[mode])
        self._system = hints.colorScheme()

    def _follow(self, scheme: Qt.ColorScheme) -> None:
        self._system = scheme
        if self.mode == "system":
            self._apply()

    def _apply(self) -> None:
        dark = self._system == Qt.ColorScheme.Dark if self.mode == "system" else self.mode == "dark"
        self.colours = DARK if dark else LIGHT
        size = self.font.pointSizeF()
        here = Path(__file__).parent
        sheets = (here / "theme.qss", *sorted(here.glob("*/looks.qss")))
        sheet = Template("\n".join(each.read_text(encoding="utf-8") for each in sheets))
        self._application.setPalette(_palette(self.colours))
        self._application.setStyleSheet(
            sheet.substitute(
                self.colours._asdict(),
                icons=(RESOURCES / "icons").as_posix(),
                small=f"{size * 0.88:.1f}pt",
                large=f"{size * 1.9:.1f}pt",
            )
        )
        self.changed.emit()


def _monospace_family() -> str:
    installed = set(QFontDatabase.families())
    system = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    return next((family for family in _MONOSPACE if family in installed), system)


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.card), QColor(colours.page))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText), colours.text),
        ((role.Base,), colours.page),
        ((role.AlternateBase, role.ToolTipBase), colours.card),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight,), colours.selection),
        ((role.Link, role.Accent), colours.accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.muted))
    return palette
