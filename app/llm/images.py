"""Which of a conversation's images a server gets, and what they cost."""

from collections.abc import Sequence

from app.llm.model import ModelInfo, Request
from app.protocol.messages import Attachment, Message, UserMessage

# Qwen's rate. Other families take somewhat fewer tokens for a picture, or somewhat more.
PIXELS_PER_TOKEN = 32 * 32


def images_in(messages: Sequence[Message]) -> list[Attachment]:
    return [
        attachment
        for message in messages
        if isinstance(message, UserMessage)
        for attachment in message.attachments
        if attachment.kind == "image"
    ]


def image_tokens(image: Attachment) -> int:
    """An estimate, on the high side."""
    width, height = image.size
    return width * height * 4 // (3 * PIXELS_PER_TOKEN) + 1


def as_allowed(request: Request, info: ModelInfo) -> Request:
    """Without its images, if the model cannot see or the user has not let them leave this machine for it."""
    allowed = info.sees and (not info.remote_host or info.remote_host in request.image_hosts)
    return request if allowed else without_images(request)


def without_images(request: Request) -> Request:
    """A note stands in for each, so that the model does not make up what it showed."""

    def stand_in(attachment: Attachment) -> Attachment:
        if attachment.kind != "image":
            return attachment
        text = f"(The image {attachment.name} was here. You cannot see it.)"
        return Attachment(kind="note", name=attachment.name, text=text)

    messages = tuple(
        message.model_copy(update={"attachments": tuple(map(stand_in, message.attachments))})
        if isinstance(message, UserMessage)
        else message
        for message in request.messages
    )
    return request.model_copy(update={"messages": messages})
