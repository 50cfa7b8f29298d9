import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.host.setting_fields import setting_fields
from app.host.settings import Settings
from app.host.settings_file import setting_names
from app.protocol.errors import MaxwellError

FIELDS = {field.key: field for field in setting_fields()}
TYPED = [field for field in FIELDS.values() if not field.choices]


def test_every_key_is_there_with_its_help():
    assert list(FIELDS) == setting_names()
    assert [key for key, field in FIELDS.items() if not field.about.help] == []


def test_a_key_that_is_added_needs_nothing_more():
    class Later(Settings):
        beep_volume: int | None = None

    added = setting_fields(Later)[-1]
    assert (added.about.title, added.page, added.read("3"), added.read("")) == (
        "Beep volume",
        "General",
        3,
        None,
    )


@pytest.mark.parametrize(
    ("key", "text", "told"),
    [
        ("engine.threads", "many", "It should be a whole number.$"),
        ("engine.context_size", "12", "greater than or equal to 1024"),
        ("snapshots.disk_limit", "inf", "finite"),
        ("endpoint.base_url", "localhost:8080", "^Write it as http://"),
        ("engine.rpc_workers", "a:1\nb", "'b' is not HOST:PORT"),
        ("language.servers", "python = pylsp", "not valid TOML"),
        ("language.servers", 'python = "pylsp"', "list"),
        ("model", "x" * 200_000, "over 100,000"),
    ],
    ids=range(8),
)
def test_a_wrong_value_is_explained(key, text, told):
    with pytest.raises(MaxwellError, match=told):
        FIELDS[key].read(text)


@given(st.sampled_from(TYPED), st.text() | st.floats().map(str) | st.integers().map(str))
def test_whatever_is_typed_is_refused_or_shown_as_it_was_taken(field, text):
    try:
        value = field.read(text)
    except MaxwellError as error:
        refusal = str(error)
    else:
        assert field.read(field.write(value)) == value
        return
    assert refusal.endswith(".")
