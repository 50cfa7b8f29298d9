"""Lays conversations out as rows under headings. No Qt."""

from collections.abc import Collection, Iterator
from datetime import datetime, time, timedelta
from typing import Literal, NamedTuple

from app.store.filing import Filed, Listing

_RECENT = (("Today", 0), ("Yesterday", 1), ("Previous 7 days", 7), ("Previous 30 days", 30))


class Section(NamedTuple):
    kind: Literal["pinned", "group", "dated", "archive"]
    title: str
    group: int | None = None

    @property
    def id(self) -> str:
        return f"{self.kind} {self.group or self.title}"


PINNED, ARCHIVE = Section("pinned", "Pinned"), Section("archive", "Archive")
NEW_GROUP = Section("group", "")
"""A group that is still being named."""


class Heading(NamedTuple):
    section: Section
    size: int
    folded: bool

    @property
    def id(self) -> str:
        return self.section.id

    @property
    def title(self) -> str:
        return self.section.title


Row = Heading | Filed


def outline(listing: Listing, folded: Collection[str], now: datetime) -> list[Row]:
    """Each conversation shows once: in the archive, else with the pins, else in its group, else by its date."""
    pinned: list[Filed] = []
    archived: list[Filed] = []
    loose: list[Filed] = []
    grouped: dict[int | None, list[Filed]] = {group.id: [] for group in listing.groups}
    for each in listing.conversations:
        (archived if each.archived else pinned if each.pinned else grouped.get(each.group, loose)).append(
            each
        )
    groups = [(Section("group", group.name, group.id), grouped[group.id]) for group in listing.groups]
    rows: list[Row] = []
    for section, members in ((PINNED, pinned), *groups, *_by_date(loose, now), (ARCHIVE, archived)):
        if members or section.kind == "group":
            rows.append(Heading(section, len(members), section.id in folded))
            rows += () if section.id in folded else members
    return rows


def _by_date(newest_first: list[Filed], now: datetime) -> Iterator[tuple[Section, list[Filed]]]:
    midnight = datetime.combine(now, time(), now.tzinfo)
    at = 0
    while at < len(newest_first):
        moment = datetime.fromtimestamp(newest_first[at].updated, now.tzinfo)
        month = (f"{moment:%B %Y}", datetime(moment.year, moment.month, 1, tzinfo=now.tzinfo))
        recent = ((title, midnight - timedelta(days)) for title, days in _RECENT)
        title, start = next(each for each in (*recent, month) if each[1] <= moment)
        first, since, at = at, start.timestamp(), at + 1
        while at < len(newest_first) and newest_first[at].updated >= since:
            at += 1
        yield Section("dated", title), newest_first[first:at]


def in_full(moment: datetime) -> str:
    return f"{moment.astimezone():%d %B %Y, %H:%M}"


def when(moment: datetime, now: datetime) -> str:
    """As short as it can be, in the time zone of `now`."""
    moment = moment.astimezone(now.tzinfo)
    if moment.date() == now.date():
        return f"{moment:%H:%M}"
    return f"{moment.day} {moment:%b}" + (f" {moment.year}" if moment.year != now.year else "")
