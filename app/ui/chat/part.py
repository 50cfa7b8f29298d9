"""Joins the chat to the rest of the window: its actions, its meter, and what other panels ask of it."""

from app.core.session import Session
from app.protocol.bus import Subscription
from app.ui.chat.presenter import ChatPresenter
from app.ui.stage import Part, Stage


class ChatPart(Part):
    def __init__(self, stage: Stage, events: Subscription) -> None:
        window, panel = stage.window, stage.window.chat
        self.presenter = ChatPresenter(panel, events, stage.maxwell.approvals, stage.jobs)
        panel.composer.completions.set_commands(stage.maxwell.commands)

        add = window.commands.add
        add("&Chat", 20, "&Attach Files…", panel.composer.attach_requested.emit, "Ctrl+Shift+A")
        stop = add("&Chat", 20, "&Stop", panel.composer.stop_requested.emit, "Esc")
        stop.setEnabled(False)
        add("&Chat", 80, "Go to the &Message Box", window.chat_dock.reveal, "Ctrl+L")
        add("&Chat", 80, "Scroll &Up", lambda: panel.scroll_page(up=True), "Alt+PgUp")
        add("&Chat", 80, "Scroll &Down", lambda: panel.scroll_page(up=False), "Alt+PgDown")

        self.presenter.running_changed.connect(stop.setEnabled)
        self.presenter.running_changed.connect(panel.composer.set_running)
        self.presenter.meter_changed.connect(window.context.set_meter)
        stage.jobs.start(self.presenter.follow)

    async def enter(self, session: Session) -> None:
        await self.presenter.enter(session)

    async def leave(self) -> None:
        await self.presenter.leave()
