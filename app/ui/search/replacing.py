"""Replaces the matches of a search, in open documents and on disk, and can take that back."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from app.host.threads import in_thread, uninterrupted
from app.protocol.errors import MaxwellError
from app.ui.editor.document import Document
from app.ui.editor.documents import Documents
from app.workspace.editing import disk
from app.workspace.editing.across_files import FileMatches, Replaced, changed_since, replace_in_file
from app.workspace.editing.searching import Search

Step = Callable[[], Awaitable[None]]


class Replacement:
    """One Replace All. A file that cannot be changed is left as it is, and named in what the methods return."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._ways_back: list[Step] = []

    @property
    def files(self) -> int:
        return len(self._ways_back)

    async def carry_out(self, files: Sequence[FileMatches], search: Search, template: str) -> list[str]:
        return await _each([partial(self._replace, found, search, template) for found in files])

    async def undo(self) -> list[str]:
        ways_back, self._ways_back = self._ways_back, []
        return await _each(ways_back)

    async def _replace(self, found: FileMatches, search: Search, template: str) -> None:
        document = self._documents.find(found.path)
        if document is None or not document.dirty:
            # An open editor follows the disk by itself.
            replaced = await in_thread(lambda: replace_in_file(found, search, template))
            self._ways_back.append(partial(_put_back, replaced))
            return
        old = document.text()
        new, _ = await in_thread(lambda: search.replace_all(old, template))
        if hash(document.contents().text) != found.fingerprint:
            raise changed_since(found)
        document.replace_text(new)
        self._ways_back.append(partial(self._retype, document, document.name, old, new))

    async def _retype(self, document: Document, name: str, old: str, new: str) -> None:
        if document not in list(self._documents) or document.text() != new:
            raise _changed_again(name)
        document.replace_text(old)


async def _put_back(replaced: Replaced) -> None:
    try:
        await in_thread(lambda: disk.save(replaced.path, replaced.old, disk.digest(replaced.new)))
    except disk.ChangedOnDisk:
        raise _changed_again(replaced.path.name) from None


def _changed_again(name: str) -> MaxwellError:
    return MaxwellError(f"{name} has changed again.")


async def _each(steps: Sequence[Step]) -> list[str]:
    problems = []
    for step in steps:
        try:
            await uninterrupted(step())
        except MaxwellError as error:
            problems.append(error.cause)
    return problems
