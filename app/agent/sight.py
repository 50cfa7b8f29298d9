"""Decides whether a message's images may go to the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.agent.approvals import ApprovalBroker
from app.agent.context import image_hosts
from app.llm.images import images_in
from app.llm.model import ModelInfo
from app.protocol.bus import Emitter
from app.protocol.errors import MaxwellError
from app.protocol.events import Choice, Notice
from app.protocol.messages import Attachment, Display, Entry, UserMessage
from app.vision.excerpt import GAP

SEND = Choice(key="allow", label="Send")
KEEP = Choice(key="deny", label="Don't send")


class Unsendable(MaxwellError):
    """The message cannot go as it is. Nothing of it has been stored."""


def text_only(images: Sequence[Attachment], info: ModelInfo) -> Notice:
    cut = any(GAP in image.text.split("\n") for image in images)
    what = "part of the text" if cut else "the text"
    names = ", ".join(image.name for image in images)
    return Notice(text=f"{info.name} cannot see images, so it gets only {what} in {names}.", level="info")


@dataclass(frozen=True)
class Sight:
    approvals: ApprovalBroker
    approves_all: bool
    """Counts as consent only where nobody can be asked."""

    async def admit(
        self, message: UserMessage, path: Sequence[Entry], info: ModelInfo, emit: Emitter
    ) -> UserMessage | None:
        """The message as it is to be stored after `path`. None if the user would rather not send it."""
        if not (images := images_in([message])):
            return message
        if not info.sees and (blank := [image.name for image in images if not image.text]):
            raise Unsendable(
                f"{info.name} cannot see images, so {', '.join(blank)} was not sent. No text was found in it.",
                "Take the image off the message, or switch to a model with vision.",
            )
        admitted = await self._with_consent(message, path, info, emit)
        if admitted and not info.sees:
            emit(text_only(images, info))
        return admitted

    async def _with_consent(
        self, message: UserMessage, path: Sequence[Entry], info: ModelInfo, emit: Emitter
    ) -> UserMessage | None:
        host = info.remote_host
        if not host or host in image_hosts(path):
            return message
        names = [
            image.name for image in images_in([*(e for e in path if isinstance(e, UserMessage)), message])
        ]
        answer = await self.approvals.ask(
            emit,
            f"{info.name} is not on this machine. Your answer holds for every image in this conversation, "
            "and for the text in it.",
            Display(title=f"Send images to {host}?", body="\n".join(dict.fromkeys(names))),
            (SEND, KEEP),
        )
        if answer is None and not self.approves_all:
            raise Unsendable(
                f"An image goes to {host} only with your consent, and nobody could be asked.",
                "Run this in a terminal, or give --approve all.",
            )
        return None if answer and answer.choice == KEEP else message.model_copy(update={"image_host": host})
