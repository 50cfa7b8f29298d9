"""What the user does to conversations and groups, and the menus that offer it."""

from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from app.protocol.errors import MaxwellError
from app.store.filing import Filed, Filing
from app.ui import dialogs
from app.ui.conversations.outline import NEW_GROUP, Heading, Row, Section
from app.ui.conversations.sidebar import Sidebar
from app.ui.jobs import Action
from app.ui.stage import Stage
from app.ui.widgets import no_mnemonic


class Organiser:
    def __init__(self, stage: Stage, sidebar: Sidebar, changed: Action) -> None:
        self.filing: Filing | None = None
        """The open folder's."""
        self._stage = stage
        self._sidebar, self._list = sidebar, sidebar.list
        self._changed = changed
        self._founders: list[Filed] = []
        """They go into the group that is being named."""
        listed, bar = sidebar.list, sidebar.choice
        listed.named.connect(self._name)
        listed.dropped.connect(self._drop)
        listed.delete_requested.connect(self._remove)
        listed.menu_requested.connect(self._offer)
        bar.pin.clicked.connect(lambda: self.pin(listed.chosen()))
        bar.archive.clicked.connect(lambda: self.archive(listed.chosen()))
        bar.group.clicked.connect(lambda: self.offer_groups(listed.chosen()))
        bar.delete.clicked.connect(lambda: self.delete(listed.chosen()))

    def rename(self, chosen: list[Filed]) -> None:
        self._sidebar.box.clear()
        self._list.rename(chosen[0].id)

    def pin(self, chosen: list[Filed]) -> None:
        """Or unpin, if all of them are pinned."""
        self._file(lambda filing: filing.pin(_ids(chosen), not _all_pinned(chosen)))

    def archive(self, chosen: list[Filed]) -> None:
        """Or bring back, if all of them are archived."""
        self._file(lambda filing: filing.archive(_ids(chosen), not all(each.archived for each in chosen)))

    def delete(self, chosen: list[Filed]) -> None:
        self._stage.jobs.start(partial(self._delete, chosen))

    def new_group(self, founders: list[Filed]) -> None:
        self._founders = founders
        self._sidebar.box.clear()
        self._list.name_new_group()

    def offer_groups(self, chosen: list[Filed]) -> None:
        menu, bar = self._menu(), self._sidebar.choice
        self._add_groups(menu, chosen)
        above_bar = bar.mapToGlobal(QPoint(0, -menu.sizeHint().height()))
        menu.popup(
            above_bar
            if bar.isVisible()
            else self._sidebar.mapToGlobal(self._sidebar.box.geometry().bottomLeft())
        )

    def _move(self, chosen: list[Filed], group: int | None) -> None:
        self._file(lambda filing: filing.move(_ids(chosen), group))

    def _drop(self, section: Section) -> None:
        chosen = self._list.chosen()
        if section.kind == "pinned":
            self._file(lambda filing: filing.pin(_ids(chosen), True))
        elif section.kind == "archive":
            self._file(lambda filing: filing.archive(_ids(chosen), True))
        else:
            self._move(chosen, section.group)

    def _name(self, row: Row, name: str) -> None:
        founders = _ids(self._founders)

        async def change(filing: Filing) -> None:
            if isinstance(row, Filed):
                await filing.rename(row.id, name)
            elif row.section == NEW_GROUP:
                await filing.move(founders, await filing.add_group(name))
            elif row.section.group is not None:
                await filing.rename_group(row.section.group, name)

        self._file(change)

    def _remove(self, row: Row) -> None:
        if chosen := self._list.chosen():
            self.delete(chosen)
        elif isinstance(row, Heading):
            self._remove_group(row.section)

    def _remove_group(self, section: Section) -> None:
        async def change(filing: Filing) -> None:
            empty = all(each.group != section.group for each in self._list.listing.conversations)
            question = ("Delete this group?", section.title, "Its conversations stay, listed by date.")
            if section.group and (empty or await dialogs.confirm_removal(self._stage.window, *question)):
                await filing.remove_group(section.group)

        self._file(change)

    async def _delete(self, chosen: list[Filed]) -> None:
        several = len(chosen) > 1
        if not await dialogs.confirm_removal(
            self._stage.window,
            f"Delete {len(chosen):,} conversations?" if several else "Delete this conversation?",
            ", ".join(each.title for each in chosen[:10]),
            f"{'Their' if several else 'Its'} messages go for good. Your files stay as they are.",
        ):
            return
        try:
            for number, each in enumerate(chosen, 1):
                self._sidebar.note.say(f"Deleting {number:,} of {len(chosen):,}…" if several else "")
                await self._stage.maxwell.delete_conversation(each.id)
        finally:
            self._sidebar.note.say("")
            self._stage.jobs.start(self._changed)

    def _file(self, change: Callable[[Filing], Awaitable[object]]) -> None:
        async def run(filing: Filing) -> None:
            self._sidebar.note.say("")
            try:
                await change(filing)
            except MaxwellError as error:
                self._sidebar.note.say(str(error), fault=True)
            await self._changed()

        if self.filing is not None:
            self._stage.jobs.start(partial(run, self.filing))

    def _offer(self, row: Row | None, point: QPoint) -> None:
        menu, chosen = self._menu(), self._list.chosen()
        if row is not None and chosen:
            if len(chosen) == 1:
                _add(menu, "&Rename\tF2", partial(self.rename, chosen))
            _add(menu, "Un&pin" if _all_pinned(chosen) else "&Pin", partial(self.pin, chosen))
            self._add_groups(menu.addMenu("&Move to Group"), chosen)
            archived = all(each.archived for each in chosen)
            _add(menu, "Un&archive" if archived else "&Archive", partial(self.archive, chosen))
            menu.addSeparator()
            _add(menu, "&Delete…\tDel", partial(self.delete, chosen))
        else:
            if isinstance(row, Heading) and row.section.kind == "group":
                _add(menu, "&Rename Group\tF2", partial(self._list.rename, row.id))
                _add(menu, "&Delete Group\tDel", partial(self._remove_group, row.section))
                menu.addSeparator()
            _add(menu, "&New Group", partial(self.new_group, []))
        menu.popup(point)

    def _add_groups(self, menu: QMenu, chosen: list[Filed]) -> None:
        for group in self._list.listing.groups:
            _add(menu, no_mnemonic(group.name), partial(self._move, chosen, group.id))
        menu.addSeparator()
        if any(each.group for each in chosen):
            _add(menu, "N&o Group", partial(self._move, chosen, None))
        _add(menu, "&New Group", partial(self.new_group, chosen))

    def _menu(self) -> QMenu:
        menu = QMenu(self._list)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu


def _add(menu: QMenu, text: str, run: Callable[[], None]) -> None:
    menu.addAction(text).triggered.connect(lambda: run())


def _ids(chosen: list[Filed]) -> list[str]:
    return [each.id for each in chosen]


def _all_pinned(chosen: list[Filed]) -> bool:
    return all(each.pinned and not each.archived for each in chosen)
