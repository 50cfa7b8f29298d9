"""What the user is told of a hotkey that cannot be had."""

from app.host.hotkey import Hotkey
from app.protocol.errors import MaxwellError

ANOTHER_KEY = "Choose another in Settings."
BIND_IT_YOURSELF = "In your desktop's keyboard settings, bind a key to the command “maxwell ask-screen”."


def refusal(hotkey: Hotkey, reason: str, remedy: str) -> MaxwellError:
    return MaxwellError(f"The hotkey {hotkey} cannot be registered: {reason}.", remedy)
