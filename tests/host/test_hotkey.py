import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.host.hotkey import KEYS, MODIFIERS, Hotkey, parse_hotkey
from app.host.macos_permissions import require_keyboard, require_screen
from app.protocol.errors import MaxwellError


@pytest.mark.parametrize(
    ("text", "usual"),
    [(" alt + CONTROL+m ", "Ctrl+Alt+M"), ("cmd+shift+pageup", "Shift+Super+PgUp"), ("f9", "F9")],
)
def test_any_spelling_gives_the_usual_one(text, usual):
    assert str(parse_hotkey(text)) == usual


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "does not end with a key"),
        ("Ctrl+Alt", "does not end with a key"),
        ("Ctrl++", "is not Ctrl, Alt"),
        ("Hyper+M", "“Hyper” is not Ctrl, Alt"),
        ("Ctrl+Banana", "“Banana” is not a key"),
        ("Shift+M", "would go off as you type"),
    ],
)
def test_a_malformed_hotkey_is_refused_with_its_cause(text, cause):
    with pytest.raises(MaxwellError, match=cause) as refused:
        parse_hotkey(text)
    assert refused.value.remedy


@given(st.frozensets(st.sampled_from(MODIFIERS), min_size=2), st.sampled_from(KEYS))
def test_a_hotkey_reads_back_from_its_spelling(modifiers, key):
    assert parse_hotkey(str(Hotkey(modifiers, key))) == (modifiers, key)


@given(st.lists(st.sampled_from((*MODIFIERS, "m", "F3")) | st.text(max_size=4), max_size=4).map("+".join))
def test_any_text_is_a_hotkey_or_a_refusal(text):
    try:
        assert parse_hotkey(text).key in KEYS
    except MaxwellError as error:
        assert "cannot be a hotkey" in error.cause


def test_macos_is_asked_for_what_it_has_not_granted_and_the_user_is_told_where():
    asked = []
    with pytest.raises(MaxwellError, match=r"Privacy & Security\. Under Screen .*Recording"):
        require_screen(asked.append)
    assert asked == ["CGPreflightScreenCaptureAccess", "CGRequestScreenCaptureAccess"]
    with pytest.raises(MaxwellError, match="Under Accessibility and Input Monitoring,"):
        require_keyboard(lambda name: False)
    with pytest.raises(MaxwellError, match="Under Input Monitoring,"):
        require_keyboard(lambda name: name == "AXIsProcessTrusted")


def test_macos_is_not_asked_for_what_it_has_granted():
    asked = []
    for require in (require_screen, require_keyboard):
        require(lambda name: asked.append(name) or True)
    assert len(asked) == 3
    assert not any("Request" in name for name in asked)
