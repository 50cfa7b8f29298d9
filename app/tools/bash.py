"""The bash tool."""

from typing import Annotated

from pydantic import Field

from app.agent.commands.parts import leaves_a_job
from app.agent.tool import Arguments, CallContext, Effects, Tool, ToolResult
from app.host.shell import Shell
from app.protocol.messages import Display

_DEFAULT_SECONDS = 120
_LONGEST_SECONDS = 3600
_JOB_ENDED = "What it put in the background ended with it. To keep that running, end the command with its &."


def one_line(command: str) -> str:
    first, _, rest = command.strip().partition("\n")
    return first[:200] + (" …" if rest or len(first) > 200 else "")


class BashArguments(Arguments):
    command: Annotated[str, Field(min_length=1, pattern=r"^[^\x00]+$")]
    timeout: Annotated[float, Field(ge=0, description="seconds", json_schema_extra={"type": "integer"})] = 0


class Bash(Tool[BashArguments]):
    name = "bash"
    description = "Run a shell command in the project folder."
    arguments = BashArguments

    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def title(self, args: BashArguments) -> str:
        return f"Run {one_line(args.command)}"

    def effects(self, args: BashArguments) -> Effects:
        return Effects(command=args.command)

    def preview(self, args: BashArguments) -> Display:
        return Display(title="Run this command?", body=args.command)

    async def run(self, args: BashArguments, context: CallContext) -> ToolResult:
        seconds = min(args.timeout or _DEFAULT_SECONDS, _LONGEST_SECONDS)
        outcome = await self._shell.granting(context.grants).run(args.command, seconds, context.output)
        if outcome.status is None:
            verdict = (
                f"Stopped after {seconds:g} seconds. Give a longer timeout if it needs more, "
                "or end the command with & if it should stay running."
            )
        else:
            verdict = f"Exit status {outcome.status}: {'failed' if outcome.status else 'success'}."
        why = outcome.denial.reason if outcome.denial else ""
        job = _JOB_ENDED if leaves_a_job(args.command) else ""
        text = "\n".join(filter(None, (outcome.output.rstrip().lstrip("\n"), why, job, verdict)))
        return ToolResult(text, ok=outcome.status == 0, denial=outcome.denial)
