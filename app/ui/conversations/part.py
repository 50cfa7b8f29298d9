"""Joins the list of conversations to the core."""

from functools import partial

from app.core.session import Session
from app.ui import dialogs
from app.ui.chat.presenter import ChatPresenter
from app.ui.conversations.sidebar import Conversation, Sidebar
from app.ui.stage import Part, Stage


class ConversationsPart(Part):
    def __init__(self, stage: Stage, chat: ChatPresenter) -> None:
        self._window, self._maxwell, jobs = stage.window, stage.maxwell, stage.jobs
        self._session: Session | None = None
        self._conversations: list[Conversation] = []
        self._sidebar = Sidebar(stage.window.theme)
        stage.window.conversations_dock.set_panel(self._sidebar)
        new = stage.window.commands.add(
            "&Chat", 10, "&New Conversation", lambda: jobs.start(partial(self._switch, None)), "Ctrl+N"
        )
        self._sidebar.new_requested.connect(new.trigger)
        self._sidebar.list.resume_requested.connect(lambda key: jobs.start(partial(self._switch, key)))
        self._sidebar.list.delete_requested.connect(lambda key: jobs.start(partial(self._delete, key)))
        chat.log_changed.connect(lambda: jobs.start(self._list))

    async def enter(self, session: Session) -> None:
        self._session = session
        self._sidebar.set_workspace(session.workspace)
        await self._list()

    async def leave(self) -> None:
        self._session = None

    async def _switch(self, conversation: str | None) -> None:
        if self._session is not None and conversation != self._session.conversation:
            await self._session.switch(conversation)
        self._window.chat_dock.reveal()

    async def _delete(self, conversation: str) -> None:
        consequence = "Its messages go for good. Your files stay as they are."
        if await dialogs.confirm_removal(
            self._window, "Delete this conversation?", self._title_of(conversation), consequence
        ):
            await self._maxwell.delete_conversation(conversation)
            await self._list()

    async def _list(self) -> None:
        if (session := self._session) is None:
            return
        found = await self._maxwell.conversations(session.workspace)
        if session is self._session:
            self._conversations = [
                Conversation(each.id, each.name or each.title, each.updated) for each in found
            ]
            self._sidebar.set_conversations(self._conversations, session.conversation)
            self._window.chat_dock.title.setText(self._title_of(session.conversation))

    def _title_of(self, conversation: str) -> str:
        return next(
            (each.title for each in self._conversations if each.id == conversation), "New conversation"
        )
