"""The ways of talking that the user can choose from."""

import re
from dataclasses import dataclass

from app.agent.prompts import render


@dataclass(frozen=True)
class Style:
    name: str
    sample: str
    """The same news, told in this style."""


STYLES = (
    Style("Hype Partner", "Got it! One off-by-one, squashed, and every test is green. You're on a roll!"),
    Style("Straight Shooter", "Off-by-one on line 42. Fixed. Tests pass."),
    Style(
        "Mentor Mode", "The loop ran once too often, because indices start at 0. Where else might that bite?"
    ),
    Style("Chill Collaborator", "No worries, just a little off-by-one. I tweaked it and we're all good."),
    Style(
        "Deep Precision",
        "Line 42 read items[n], but indices end at n - 1. With the bound fixed, 18 of 18 pass.",
    ),
)


def style_instruction(wish: str) -> str:
    """`wish` is a style's name, the user's own words, or a name followed by their own words."""
    for style in STYLES:
        if named := re.match(rf"(?i)[-*_\s]*{style.name.replace(' ', '[ _-]')}\b[*_]*[\s.,:;—-]*", wish):
            return render("style", style=style.name, own=wish[named.end() :])
    return render("style", style="", own=wish)
