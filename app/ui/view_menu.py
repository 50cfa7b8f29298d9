"""The View menu: which panels show, and the theme."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QAbstractButton, QApplication

from app.ui.stage import Stage
from app.ui.theme import MODES, Mode
from app.ui.window import MainWindow


def add_view_actions(stage: Stage) -> None:
    window, add = stage.window, stage.window.commands.add
    last_side = window.files_dock

    def toggle_side() -> None:
        nonlocal last_side
        last_side = next((dock for dock in window.side_docks if dock.isVisible()), last_side)
        last_side.toggle()

    add("&View", 20, "&Files", window.files_dock.reveal, "Ctrl+Shift+E")
    add("&View", 20, "&Conversations", window.conversations_dock.reveal, "Ctrl+Shift+L")
    add("&View", 20, "&Editor", window.return_to_editor, "Ctrl+E")
    add("&View", 20, "&Next Panel", partial(_step_focus, window, 1), "F6")
    add("&View", 20, "Previous Panel", partial(_step_focus, window, -1), "Shift+F6")
    add("&View", 30, "Show or Hide the &Sidebar", toggle_side, "Ctrl+B")
    add("&View", 30, "Show or Hide the C&hat", window.chat_dock.toggle, "Ctrl+Alt+B")
    add("&View", 30, "&Widen or Narrow the Chat", partial(_toggle_wide_chat, window), "Ctrl+Shift+M")
    add("&View", 30, "Reset the &Layout", window.reset_layout)
    for dock in (*window.side_docks, window.terminal_dock, window.chat_dock):
        dock.closed.connect(partial(_keep_something, window))
    _add_themes(stage)


def _step_focus(window: MainWindow, step: int) -> None:
    panels = (*window.side_docks, window.centre, window.terminal_dock, window.chat_dock)
    shown, focused = [panel for panel in panels if panel.isVisible()], QApplication.focusWidget()
    at = next((n for n, panel in enumerate(shown) if focused and panel.isAncestorOf(focused)), -1)
    target = shown[(at + step) % len(shown)]
    target.activateWindow()
    target.setFocus()


def _toggle_wide_chat(window: MainWindow) -> None:
    """Wide, the chat takes the editor's place."""
    chat, widening = window.chat_dock, window.centre.isVisible()
    window.centre.setVisible(not widening)
    chat.reveal()
    sides = [dock for dock in window.side_docks if dock.isVisible()]
    widths = [dock.width() for dock in sides]
    wanted = window.width() - sum(widths) if widening else chat.usual.width()
    window.resizeDocks([*sides, chat], [*widths, wanted], Qt.Orientation.Horizontal)


def _keep_something(window: MainWindow) -> None:
    """After a panel is closed, the window is not left empty, nor the keyboard in a panel that is gone."""
    if window.centre.isHidden() and window.chat_dock.isHidden():
        window.return_to_editor()
    elif (focused := window.focusWidget()) is None or isinstance(focused, QAbstractButton):
        (window.centre if window.centre.isVisible() else window.chat_dock).setFocus()


def _add_themes(stage: Stage) -> None:
    theme = stage.window.theme
    menu = stage.window.commands.submenu("&View", 80, "&Theme")
    group = QActionGroup(menu)

    def choose(mode: Mode, _checked: bool = False) -> None:
        theme.set_mode(mode)
        stage.jobs.start(partial(stage.maxwell.save_settings, theme=mode))

    for mode in MODES:
        action = group.addAction(f"&{mode.capitalize()}")
        action.setCheckable(True)
        action.triggered.connect(partial(choose, mode))
        menu.addAction(action)
    menu.aboutToShow.connect(lambda: group.actions()[MODES.index(theme.mode)].setChecked(True))
