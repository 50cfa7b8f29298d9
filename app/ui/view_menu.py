"""The View menu: which panels show, and the theme."""

from functools import partial

from PySide6.QtGui import QActionGroup

from app.ui.stage import Stage
from app.ui.theme import MODES, Mode


def add_view_actions(stage: Stage) -> None:
    window = stage.window
    for dock, text, keys in (
        (window.files_dock, "&Files", "Ctrl+Shift+E"),
        (window.conversations_dock, "&Conversations", "Ctrl+Shift+L"),
    ):
        window.commands.add("&View", 20, text, dock.reveal, keys)
    _add_themes(stage)


def _add_themes(stage: Stage) -> None:
    theme = stage.window.theme
    menu = stage.window.commands.submenu("&View", 80, "&Theme")
    group = QActionGroup(menu)

    async def save(mode: Mode) -> None:
        stage.maxwell.change_settings(theme=mode)

    def choose(mode: Mode, _checked: bool = False) -> None:
        theme.set_mode(mode)
        stage.jobs.start(partial(save, mode))

    for mode in MODES:
        action = group.addAction(f"&{mode.capitalize()}")
        action.setCheckable(True)
        action.triggered.connect(partial(choose, mode))
        menu.addAction(action)
    menu.aboutToShow.connect(lambda: group.actions()[MODES.index(theme.mode)].setChecked(True))
