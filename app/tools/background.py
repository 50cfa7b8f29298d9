"""Tools for commands that keep running, such as a development server."""

import re
import time
from collections.abc import Mapping
from typing import Annotated
from weakref import WeakKeyDictionary

from pydantic import Field

from app.agent.commands.parts import in_foreground, split
from app.agent.tool import Arguments, CallContext, Effects, Tool, ToolResult
from app.host.background import BackgroundProcess, ProcessTable
from app.host.shell import Shell
from app.host.threads import in_thread
from app.protocol.messages import Display
from app.tools.bash import BashArguments, one_line

NAME_LENGTH = 40
_Wait = Annotated[float, Field(ge=0)]
_LONGEST_WAIT = 60
_PRELIMINARIES = ("cd", "source", "env", "nohup")


def _state(process: BackgroundProcess) -> str:
    if process.running:
        return "running"
    return "stopped" if process.stopped else f"ended with exit status {process.status}"


def _report(process: BackgroundProcess, output: str) -> str:
    return f"{output.rstrip()}\n{process.name}: {_state(process)}.".lstrip("\n")


def _program(command: str) -> str:
    programs = (part.program for part in split(command) if part.program not in _PRELIMINARIES)
    word = re.search(r"[^\W\d][\w-]{0,29}", " ".join(programs))
    return word[0] if word else "job"


class StartArguments(Arguments):
    command: Annotated[str, Field(min_length=1, pattern=r"^[^\x00]+$")]
    name: Annotated[str, Field(pattern=r"^[\w.-]*$", max_length=NAME_LENGTH)] = ""
    wait: _Wait = 2


class StartProcess(Tool[StartArguments]):
    name = "start_process"
    description = "Start, launch or run a command in the background: a dev server, app, watcher or long job."
    arguments = StartArguments
    cue = r"\bin the background\b|\b(start|launch|run)\b.{0,40}\bserver\b"

    def __init__(self, table: ProcessTable, shell: Shell) -> None:
        self._table = table
        self._shell = shell

    def title(self, args: StartArguments) -> str:
        return f"Start {one_line(args.command)}"

    def effects(self, args: StartArguments) -> Effects:
        return Effects(command=args.command)

    def stands_in(self, args: Arguments) -> Mapping[str, object] | None:
        """bash would end at once what it has put in the background."""
        command = isinstance(args, BashArguments) and in_foreground(args.command)
        return {"command": command} if command else None

    def preview(self, args: StartArguments) -> Display:
        return Display(title="Run this command in the background?", body=args.command)

    async def run(self, args: StartArguments, context: CallContext) -> ToolResult:
        name = args.name or self._table.free_name(_program(args.command))
        shell = self._shell.granting(context.grants)
        process = await self._table.start(name, args.command, shell)
        await process.wait(min(args.wait, _LONGEST_WAIT))
        output, _, _ = process.output_since(0)
        context.output(output)
        denial = await in_thread(lambda: shell.explain_stop(args.command, output)) if process.status else None
        why = f"\n{denial.reason}" if denial else ""
        return ToolResult(_report(process, output.rstrip() + why), ok=not process.status, denial=denial)


class OutputArguments(Arguments):
    name: str
    wait: _Wait = 0
    lines: Annotated[int, Field(ge=0)] = 0


class ProcessOutput(Tool[OutputArguments]):
    name = "process_output"
    description = (
        "Logs of a background process or server: read its new output, or its last lines. "
        "It can first wait some seconds."
    )
    arguments = OutputArguments

    def __init__(self, table: ProcessTable) -> None:
        self._table = table
        self._read_to: WeakKeyDictionary[BackgroundProcess, int] = WeakKeyDictionary()

    def title(self, args: OutputArguments) -> str:
        return f"Read the output of {one_line(args.name)}"

    async def run(self, args: OutputArguments, context: CallContext) -> ToolResult:
        process = self._table.find(args.name)
        await process.wait(min(args.wait, _LONGEST_WAIT))
        if args.lines:
            lines = process.output_since(0)[0].rstrip().split("\n")
            return ToolResult(_report(process, "\n".join(lines[-args.lines :])))
        output, lost, self._read_to[process] = process.output_since(self._read_to.get(process, 0))
        gap = f"[{lost:,} earlier characters are no longer kept]\n" if lost else ""
        return ToolResult(_report(process, gap + (output or "No new output.")))


class ListProcesses(Tool[Arguments]):
    name = "list_processes"
    description = "Which background processes, servers and jobs are running or have ended."
    arguments = Arguments

    def __init__(self, table: ProcessTable) -> None:
        self._table = table

    def title(self, args: Arguments) -> str:
        return "List background processes"

    async def run(self, args: Arguments, context: CallContext) -> ToolResult:
        def row(process: BackgroundProcess) -> str:
            age = f" for {(time.monotonic() - process.started) // 60:.0f} min" if process.running else ""
            return f"{process.name} ({_state(process)}{age}): {one_line(process.command)}"

        return ToolResult("\n".join(map(row, self._table.all())) or "There are no background processes.")


class StopArguments(Arguments):
    name: str


class StopProcess(Tool[StopArguments]):
    name = "stop_process"
    description = "Kill, end or shut down a background process, server or job, with all that it started."
    arguments = StopArguments
    cue = r"\b(stop|kill|restart)\b.{0,40}\b(server|process)\b"

    def __init__(self, table: ProcessTable) -> None:
        self._table = table

    def title(self, args: StopArguments) -> str:
        return f"Stop {one_line(args.name)}"

    async def run(self, args: StopArguments, context: CallContext) -> ToolResult:
        process = self._table.find(args.name)
        await process.stop()
        return ToolResult(_report(process, ""))
