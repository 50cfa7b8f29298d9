from datetime import UTC, datetime

import pytest

from app.store.filing import Filed, Group, Listing
from app.ui.conversations.outline import ARCHIVE, Heading, outline, when

NOW = datetime(2026, 3, 10, 9, tzinfo=UTC)


def filed(moment, **marks):
    return Filed(moment, moment, datetime.fromisoformat(moment + "Z").timestamp(), **marks)


def test_each_conversation_shows_once_under_its_heading():
    conversations = [
        filed("2026-03-11 00:00"),
        filed("2026-03-10 08:00", pinned=True, group=1),
        filed("2026-03-10 07:00", group=1),
        filed("2026-03-10 06:00", pinned=True, archived=True),
        *map(filed, ["2026-03-10 00:00", "2026-03-09 23:59", "2026-03-03 00:00", "2026-03-02 23:59"]),
        *map(filed, ["2026-02-07 10:00", "2026-02-01 00:00", "2025-02-03 10:00"]),
    ]
    rows = outline(Listing(conversations, [Group(1, "Bugs"), Group(2, "Empty")]), {ARCHIVE.id}, NOW)
    assert [(row.title, row.size) for row in rows if isinstance(row, Heading)] == [
        ("Pinned", 1),
        ("Bugs", 1),
        ("Empty", 0),
        ("Today", 2),
        ("Yesterday", 1),
        ("Previous 7 days", 1),
        ("Previous 30 days", 1),
        ("February 2026", 2),
        ("February 2025", 1),
        ("Archive", 1),
    ]
    assert sorted(row for row in rows if isinstance(row, Filed)) == sorted(
        c for c in conversations if not c.archived
    )


@pytest.mark.parametrize(
    ("moment", "words"),
    [("2026-03-10 00:05", "00:05"), ("2026-03-09 23:59", "9 Mar"), ("2025-03-10 10:00", "10 Mar 2025")],
)
def test_dates_are_as_short_as_they_can_be(moment, words):
    assert when(datetime.fromisoformat(moment + "Z"), NOW) == words
