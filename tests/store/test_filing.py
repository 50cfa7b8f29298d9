from pathlib import Path

import pytest

from app.protocol.errors import MaxwellError
from app.protocol.messages import UserMessage
from app.store.filing import Filing
from app.store.log import ConversationLog, ConversationRef
from tests.support.history import HERE, say


@pytest.fixture
def filing(database):
    return Filing(database, HERE)


async def test_a_given_title_outlasts_automatic_ones_until_it_is_cleared(database, filing):
    log, conversation = ConversationLog(database), await say(database, "hello")
    await filing.rename(conversation, "  My\ntitle ")
    await log.set_title(conversation, "Automatic")
    assert await filing.title(conversation) == (await log.conversations(HERE))[0].title == "My title"
    await filing.rename(conversation, " ")
    assert await filing.title(conversation) == "Automatic"


async def test_a_removed_group_leaves_its_conversations(database, filing):
    one, two = await say(database, "one"), await say(database, "two")
    group = await filing.add_group("Bugs")
    await filing.move([one], group)
    assert [(each.id, each.group) for each in (await filing.listing()).conversations] == [
        (two, None),
        (one, group),
    ]
    await filing.remove_group(group)
    assert [each.group for each in (await filing.listing()).conversations] == [None, None]
    with pytest.raises(MaxwellError, match="removed"):
        await filing.move([one], group)


async def test_group_names_are_unique_within_a_folder(database, filing):
    bugs, ideas = await filing.add_group("bugs"), await filing.add_group("Ideas")
    await Filing(database, Path("/other")).add_group("Bugs")
    await filing.rename_group(bugs, "Bugs")
    for name, cause in (("BUGS", "already"), (" ", "needs a name"), ("x" * 121, "120")):
        with pytest.raises(MaxwellError, match=cause):
            await filing.rename_group(ideas, name)
    assert (await filing.listing()).groups == [(bugs, "Bugs"), (ideas, "Ideas")]


async def test_a_new_message_brings_a_conversation_back_from_the_archive_with_its_pin(database, filing):
    conversation = await say(database, "one")
    await filing.pin([conversation], True)
    await filing.archive([conversation], True)
    assert (await filing.listing()).conversations[0].archived
    await ConversationLog(database).append(ConversationRef(conversation, HERE), [UserMessage(text="two")])
    [filed] = (await filing.listing()).conversations
    assert (filed.archived, filed.pinned) == (False, True)
