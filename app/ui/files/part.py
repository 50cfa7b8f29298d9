"""Joins the file tree to the workspace, git and the editor."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QTimer
from PySide6.QtGui import QGuiApplication

from app.core.session import Session
from app.protocol.errors import MaxwellError
from app.protocol.events import RunFinished, ToolFinished
from app.tools.git.repository import Repository
from app.tools.git.standing import Standing, read_standing
from app.ui.editor.part import EditorPart
from app.ui.files.operations import Operations
from app.ui.files.quick_open import quick_open
from app.ui.files.tree import FileTree
from app.ui.requests import Place
from app.ui.stage import Part, Stage
from app.ui.widgets import IconButton, Line, short_path
from app.workspace.workspace import Workspace

_SETTLE_MS = 700
_MOST_RECENT = 30


class FilesPart(Part):
    def __init__(self, stage: Stage, editor: EditorPart) -> None:
        window, self._dock = stage.window, stage.window.files_dock
        self._stage, self._area = stage, editor.area
        self._workspace: Workspace | None = None
        self._recent: list[Path] = []
        self._reading = asyncio.Lock()
        self._tree = tree = FileTree(window.theme)
        self._operations = operations = Operations(stage, tree)
        self._branch = Line(look="small")
        self._branch.setAccessibleName("Git branch")
        self._branch.setMaximumWidth(200)
        window.status_items.add(self._branch)
        self._dock.set_panel(tree)
        for icon, name, run in (
            ("new-file", "New file", operations.new_file.trigger),
            ("new-folder", "New folder", operations.new_folder.trigger),
            ("collapse", "Collapse folders", tree.collapseAll),
        ):
            self._dock.header.addWidget(made := IconButton(window.theme, icon, name, size=24))
            made.clicked.connect(run)

        window.commands.add("&Go", 10, "&File…", lambda: stage.jobs.start(self._quick_open), "Ctrl+P")
        tree.open_requested.connect(lambda path: window.requests.open_place.emit(Place(path)))
        editor.area.current_changed.connect(self._follow_editor)

        # Nothing watches the whole tree, so git is asked again whenever something may have changed.
        self._settling = QTimer(tree, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(lambda: stage.jobs.start(self._read_standing))
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.focusObjectChanged.connect(tree.entries_changed)
        self._git_folder = QFileSystemWatcher(tree)
        for signal in (tree.entries_changed, editor.documents.saved, self._git_folder.directoryChanged):
            signal.connect(lambda *_: self._settling.start())
        stage.jobs.start(self._follow_max)

    async def enter(self, session: Session) -> None:
        root = session.workspace
        self._workspace, self._operations.root, self._recent = Workspace(root), root, []
        self._tree.set_root(root)
        self._dock.title.setText(root.name or str(root))
        self._dock.setAccessibleDescription(short_path(root))
        self._follow_editor()
        self._settling.start()

    async def leave(self) -> None:
        self._workspace = self._operations.root = None
        if watched := self._git_folder.directories():
            self._git_folder.removePaths(watched)

    async def _quick_open(self) -> None:
        if self._workspace is not None:
            # The file before this one comes first, so that the key and Enter go back and forth.
            current = page.path if (page := self._area.current_page) else None
            recent = sorted(self._recent, key=lambda path: path == current)
            await quick_open(self._stage.window, self._workspace, recent, current)

    def _follow_editor(self) -> None:
        if (page := self._area.current_page) and (path := page.path):
            self._recent = [path, *(each for each in self._recent if each != path)][:_MOST_RECENT]
            self._tree.select(path)

    async def _follow_max(self) -> None:
        with self._stage.maxwell.events.subscribe() as events:
            async for event in events:
                if isinstance(event, ToolFinished | RunFinished):
                    self._settling.start()

    async def _read_standing(self) -> None:
        if self._reading.locked():
            self._settling.start()
            return
        async with self._reading:
            if (workspace := self._workspace) is None:
                return
            try:
                standing, git_folder = await Repository(workspace).carry_out(_look)
            except MaxwellError:
                standing, git_folder = Standing(), ""
            if workspace is self._workspace:
                if git_folder and not self._git_folder.directories():
                    self._git_folder.addPath(git_folder)
                self._tree.set_standing(standing)
                self._branch.setText(f"On {standing.branch}")
                self._branch.setVisible(bool(standing.branch))


def _look(repository: Repository) -> tuple[Standing, str]:
    """With git's own folder, which a commit or a change of branch in the terminal touches."""
    return read_standing(repository), repository.look("rev-parse", "--absolute-git-dir").strip()
