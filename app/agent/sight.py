"""Decides whether a message's images may go to the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.agent.approvals import ApprovalBroker
from app.agent.context import image_hosts
from app.llm.images import images_in
from app.llm.model import ModelInfo
from app.protocol.bus import Emitter
from app.protocol.errors import MaxwellError
from app.protocol.events import Choice
from app.protocol.messages import Display, Entry, UserMessage

SEND = Choice(key="allow", label="Send")
KEEP = Choice(key="deny", label="Don't send")


class Unsendable(MaxwellError):
    """The message cannot go as it is. Nothing of it has been stored."""


@dataclass(frozen=True)
class Sight:
    approvals: ApprovalBroker
    approves_all: bool
    """Counts as consent only where nobody can be asked."""

    async def admit(
        self, message: UserMessage, path: Sequence[Entry], info: ModelInfo, emit: Emitter
    ) -> UserMessage | None:
        """The message as it is to be stored after `path`. None if the user would rather not send it."""
        names = [image.name for image in images_in([message])]
        if not names:
            return message
        if not info.sees:
            raise Unsendable(
                f"{info.name} cannot see images, so {', '.join(names)} was not sent.",
                "Take the image off the message, or switch to a model with vision.",
            )
        host = info.remote_host
        if not host or host in image_hosts(path):
            return message
        earlier = [image.name for image in images_in([e for e in path if isinstance(e, UserMessage)])]
        answer = await self.approvals.ask(
            emit,
            f"{info.name} is not on this machine. Your answer holds for every image in this conversation.",
            Display(title=f"Send images to {host}?", body="\n".join(dict.fromkeys([*earlier, *names]))),
            (SEND, KEEP),
        )
        if answer is None and not self.approves_all:
            raise Unsendable(
                f"An image goes to {host} only with your consent, and nobody could be asked.",
                "Run this in a terminal, or give --approve all.",
            )
        return None if answer and answer.choice == KEEP else message.model_copy(update={"image_host": host})
