"""Commands see only the disk, so the user is offered to save their work before one runs."""

from pathlib import Path

from app.agent.approvals import DENY, ApprovalBroker
from app.protocol.bus import Emitter
from app.protocol.errors import MaxwellError
from app.protocol.events import Choice
from app.protocol.messages import Display
from app.workspace.open_files import OpenFiles
from app.workspace.workspace import Workspace

_SAVE = Choice(key="allow", label="Save and go on")
_WITHOUT = Choice(key="unsaved", label="Go on without saving")


class SaveOffer:
    """One conversation's. It asks again only when there is other unsaved text than the user last declined to save."""

    def __init__(self, approvals: ApprovalBroker) -> None:
        self._approvals = approvals
        self._declined: dict[Path, int] = {}

    async def make(self, workspace: Workspace, emit: Emitter, call: str | None = None) -> str:
        """Raises if the user calls it off. Returns what the model should know of files that stay unsaved."""
        if (editor := workspace.open_files.editor) is None:
            return ""
        unsaved = {p: hash(editor.unsaved(p)) for p in editor.unsaved_paths() if workspace.contains(p)}
        names, remark = [workspace.show(path) for path in unsaved], ""
        if not unsaved.items() <= self._declined.items():
            display = Display(title="Save these files first?", body="\n".join(names))
            reason = "They have unsaved changes, and only what is on disk will be used."
            answer = await self._approvals.ask(emit, reason, display, (_SAVE, _WITHOUT, DENY), call)
            remark = answer.remark if answer else ""
            if answer and answer.choice == DENY:
                raise MaxwellError(f"Nothing ran: the user is not ready to save {', '.join(names)}.{remark}")
            if answer and answer.choice == _SAVE:
                await editor.save(list(unsaved))
                return remark
            self._declined = unsaved
        return f"\nThis ran without the unsaved changes in {', '.join(names)}.{remark}" if names else ""


async def save_before_taking_back(approvals: ApprovalBroker, open_files: OpenFiles, emit: Emitter) -> None:
    """Undo works on the disk, so a file that Max has changed is saved first. Raises if the user declines."""
    editor = open_files.editor
    unsaved = editor.unsaved_paths() if editor else []
    if editor is None or not (paths := [path for path in unsaved if path in open_files.changed_by_max]):
        return
    display = Display(title="Save these files first?", body="\n".join(path.name for path in paths))
    reason = "Max has changed them, and they have unsaved text. Your own changes there will stay."
    answer = await approvals.ask(emit, reason, display, (_SAVE, DENY))
    if answer is None or answer.choice == DENY:
        raise MaxwellError(
            "Nothing was changed.", "Undo in the editor takes back a change that is not saved."
        )
    await editor.save(paths)
