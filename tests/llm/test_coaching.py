import json
import re

from app.llm.coaching import moves
from app.llm.grammar import grammar
from app.protocol.messages import AssistantMessage, Attachment, Display, ToolCall, ToolMessage, UserMessage
from tests.support.conversations import SETUP

CODE = 'import math\n\ndef area(r):\n    """A circle\'s."""\n    # squared\n    return math.pi * r\n'
FAILED = "AssertionError\nExit status 1: failed."


def asking(text, **files):
    attached = (Attachment(kind="file", name=f"{name}.py", text=body) for name, body in files.items())
    return [UserMessage(text=text, attachments=tuple(attached))]


def step(name, text, ok=True, **arguments):
    call = ToolCall(id="1", name=name, arguments=json.dumps(arguments))
    return [AssistantMessage(calls=(call,)), ToolMessage(call_id="1", name=name, ok=ok, text=text)]


def failing():
    return step("bash", FAILED, ok=False, command="make test")


def editing(old, new):
    return step("edit", "Saved.", path="shape.py", old_text=old, new_text=new)


def test_a_question_may_simply_be_answered():
    first = moves(asking("What does `rm -rf x` do?"))
    assert (first.command, first.may_answer, first.withheld) == (
        None,
        True,
        {"edit", "write", "search_tools", "call_tool"},
    )


def test_a_command_that_is_said_to_fail_is_run_first():
    assert moves(asking("`sh run.sh` fails, fix it")).command == "sh run.sh"
    assert moves(asking("`no_such_program(x)` fails")).command is None


def test_a_failure_may_be_reported_when_no_mending_was_asked_for():
    assert moves(asking("run the tests", shape=CODE) + failing()).may_answer


def test_while_mending_only_code_outside_the_tests_is_quotable():
    history = asking("fix it", shape=CODE, test_shape="assert area(2) > 12\n") + failing()
    rules = grammar(SETUP.tools, "auto", moves(history))
    assert "test_shape" not in rules
    assert re.findall(r"f0-\d", rules.partition("edit ::=")[2]) == ["f0-5"]
    assert {"bash", "write"} <= moves(history).withheld


def test_each_change_is_checked_and_success_cannot_be_claimed_before():
    history = asking("fix it", shape=CODE) + failing() + editing("* r", "* r * 2")
    assert grammar(SETUP.tools, "auto", moves(history)) == r'root ::= "bash(command=\"make test\")"'
    retry = moves(history + failing())
    assert (retry.may_answer, retry.files["shape.py"].endswith("* r * 2\n"), retry.temperature) == (
        False,
        True,
        0.9,
    )
    assert moves(history + step("bash", "Exit status 0: success.", command="make test")).may_answer


def test_the_model_may_give_up_in_the_end():
    history = asking("fix it", shape=CODE) + failing()
    for attempt in range(6):
        history += editing("* r", f"* r + {attempt}") + failing()
    assert moves(history).may_answer


def test_a_denied_or_mistyped_command_is_no_failing_check():
    for result in ("The user denied this call.", "not found\nExit status 127: failed."):
        after = moves(asking("fix it", shape=CODE) + step("bash", result, ok=False, command="x"))
        assert (after.mending, after.may_answer, "bash" in after.withheld) == (False, True, False)


def test_reading_what_was_already_shown_is_not_repeated():
    history = asking("explain", shape=CODE) + step("read", CODE.strip(), path="shape.py")
    assert "read" in moves(history).withheld
    assert "read" not in moves(history + asking("and now?")).withheld


def test_a_question_about_a_picture_is_answered_unless_it_names_a_file_or_command():
    shown = UserMessage(text="What is in shot.png?", attachments=(Attachment(kind="image", name="shot.png"),))
    assert not moves([shown]).may_call
    for text, may_call in [("Is it red? Say why.", False), ("Mend it in shape.py", True), ("Run `ls`", True)]:
        assert moves([shown, AssistantMessage(text="A disc."), *asking(text)]).may_call == may_call
    assert moves(asking("Is it red?")).may_call


def test_a_failed_errand_is_no_reason_to_mend_code():
    def after(title):
        asked, result = step("bash", "Exit status 1: failed.", ok=False, command="x")
        result = result.model_copy(update={"display": Display(title=title)})
        return moves([*asking("Do it.", shape=CODE), asked, result])

    assert after("Run make test").mending
    assert not after("Run git commit -m 'Go'").mending


def test_a_greeting_is_answered_and_a_question_changes_no_file():
    assert not moves(asking("Hi! Who am I?")).may_call
    assert moves(asking("Hi, fix the tests")).may_call
    assert {"edit", "write"} <= moves(
        [*asking("Tell me what shape.py prints.", shape=CODE), *failing()]
    ).withheld
    assert "edit" not in moves(asking("What is wrong in shape.py? Fix it.", shape=CODE)).withheld
