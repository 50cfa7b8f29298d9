import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.host.toml_edits import with_value

MINE = """\
# my settings
theme = 'dark'   # at night

# about the engine
[engine]
threads = 3  # quiet fans

# about the web
[web]
timeout = 5
"""
SHAPES = [
    "",
    "# only a comment",
    MINE,
    MINE.replace("\n", "\r\n"),
    "engine.threads = 2  # dotted\ntheme = 'dark'\nengine.binary = 'x'\n",
    "engine = { threads = 2, binary = 'x' }  # inline\n",
    "[language.servers]  # a table\npython = ['a']\n\n# between\n[web]\n\n[language]\nenabled = true",
    "[language]\nservers = { python = ['a'] }\n",
]


@pytest.mark.parametrize(
    ("key", "value", "old", "new"),
    [
        ("engine.threads", 4, "threads = 3", "threads = 4"),
        ("engine.kv_type", "f16", "fans\n", 'fans\nkv_type = "f16"\n'),
        ("model", "m", "night\n", 'night\nmodel = "m"\n'),
        ("editor.wrap", True, "= 5\n", "= 5\n\n[editor]\nwrap = true\n"),
        ("engine.threads", None, "threads = 3  # quiet", "# quiet"),
        ("web.timeout", None, "[web]\ntimeout = 5\n", ""),
        ("theme", "dark", "", ""),
        ("editor.wrap", None, "", ""),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_the_keys_own_line_changes(key, value, old, new, line_end):
    edited = with_value(MINE.replace("\n", line_end), key, value)
    assert edited == MINE.replace(old, new).replace("\n", line_end)


def flat(text):
    keys = {}
    for name, value in tomllib.loads(text).items():
        keys |= {f"{name}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {name: value}
    return {key: value for key, value in keys.items() if value != {}}


words = st.lists(st.text(max_size=4), max_size=2)
plain_keys = st.sampled_from(
    ["theme", "model", "engine.threads", "engine.binary", "web.timeout", "language.enabled"]
)
edits = st.tuples(plain_keys, st.none() | st.integers(2, 9) | st.text(max_size=6) | words) | st.tuples(
    st.just("language.servers"),
    st.none() | st.dictionaries(st.sampled_from(["python", "c++", "a.b"]), words, min_size=1),
)


@given(st.sampled_from(SHAPES), st.lists(edits, max_size=6))
def test_any_edits_give_just_those_values_and_keep_the_comments(text, edits):
    expected = flat(text)
    comments = [
        c for c in ("# my settings", "# at night", "# quiet fans", "# about the web", "# inline") if c in text
    ]
    for key, value in edits:
        text = with_value(text, key, value)
        expected = {k: v for k, v in (expected | {key: value}).items() if v is not None}
        assert flat(text) == expected
    assert [comment for comment in comments if comment not in text] == []
