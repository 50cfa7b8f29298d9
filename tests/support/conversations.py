"""Random conversations, of every shape that the loop can store."""

import json

from hypothesis import strategies as st

from app.agent.toolbox import Toolbox
from app.protocol.messages import AssistantMessage, Attachment, Setup, ToolCall, ToolMessage, UserMessage
from app.tools.bash import Bash
from app.tools.files import Edit, Read, Write

SETUP = Setup(
    system="You are Max.",
    tools=Toolbox(
        [Read(None, None), Write(None, None, None), Edit(None, None, None), Bash(None)], []
    ).specs(),
)

words = st.text(alphabet="abc é日{}\"'`\\\n", min_size=1, max_size=24).map(lambda text: f"w{text}w")
_arguments = {
    "bash": st.fixed_dictionaries({"command": words}, optional={"timeout": st.integers(0, 99)}),
    "edit": st.fixed_dictionaries({"path": words, "old_text": words, "new_text": words}),
    "write": st.fixed_dictionaries({"path": words, "content": words.map(lambda text: text + "\n")}),
    "call_tool": st.fixed_dictionaries(
        {"name": words, "arguments": st.dictionaries(words, words, max_size=2)}
    ),
}
calls = st.sampled_from(sorted(_arguments)).flatmap(
    lambda name: _arguments[name].map(
        lambda given: ToolCall(id="abcdefghi", name=name, arguments=json.dumps(given, ensure_ascii=False))
    )
)
_users = st.builds(
    UserMessage,
    text=words,
    attachments=st.lists(
        st.builds(Attachment, kind=st.sampled_from(["file", "note"]), name=words, text=words), max_size=2
    ).map(tuple),
    automatic=st.just(False),
)
_reasoning = st.just("") | words


@st.composite
def conversations(draw, most_calls=2):
    """A list of message lists: the contents of successive requests."""
    messages = [draw(_users)]
    requests = [tuple(messages)]
    for step in range(draw(st.integers(1, 5))):
        ending = draw(st.sampled_from(["answer", "calls", "calls", "calls and steering", "stopped"]))
        if ending == "answer":
            messages.append(AssistantMessage(text=draw(words), reasoning=draw(_reasoning)))
        elif ending != "stopped":
            drawn = draw(st.lists(calls, min_size=1, max_size=most_calls))
            made = tuple(call.model_copy(update={"id": f"call{step}{n:04}"}) for n, call in enumerate(drawn))
            messages.append(AssistantMessage(text=draw(_reasoning), reasoning=draw(_reasoning), calls=made))
            messages += [
                ToolMessage(call_id=call.id, name=call.name, ok=draw(st.booleans()), text=draw(words))
                for call in made
            ]
        if ending != "calls":
            messages.append(draw(_users))
        requests.append(tuple(messages))
    return requests
