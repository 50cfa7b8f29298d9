"""Text as a Markdown code block."""

import re


def fenced(text: str, language: str = "") -> str:
    """The fence is longer than any inside, so the text cannot end its own block."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    inside = text.strip("\r\n")
    return f"{fence}{language}\n{inside}\n{fence}"
