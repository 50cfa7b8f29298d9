"""Until a model is chosen, nothing may start a download that the user has not seen: not even a typed message."""

from collections.abc import Callable

from app.core.application import Maxwell
from app.protocol.errors import MaxwellError
from app.runtime.connection import Connection
from app.runtime.served import ServedModel


class _Nothing:
    connected = None

    def __init__(self, refusal: Callable[[], MaxwellError]) -> None:
        self._refusal = refusal

    async def connect(self) -> Connection:
        raise self._refusal()

    async def recover(self, connection: Connection, error: Exception) -> bool:
        return False

    async def disconnect(self) -> None:
        pass


def hold_back_model(maxwell: Maxwell, refusal: Callable[[], MaxwellError]) -> None:
    """Every request fails with `refusal` until the settings ask for another model, engine or server."""
    maxwell.tiers.smart.replace(
        ServedModel(_Nothing(refusal), None, maxwell.settings.snapshots, unload_after=0)
    )
