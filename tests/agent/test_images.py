import asyncio
import io
import json
import random
import struct
import threading
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from app.agent.images import MOST_PIXELS, SIZE_LIMIT, attach_image
from app.core.agents import SessionOptions
from app.llm.http import ServerHttp
from app.protocol.errors import MaxwellError
from tests.support.command_line import events
from tests.support.command_line import maxwell as command
from tests.support.driving import extends
from tests.support.pictures import draw_disc, opened, sent_images
from tests.support.real import running
from tests.support.scripted import Fail, Say

RED, WHITE = (255, 0, 0), (255, 255, 255)


@pytest.fixture
def shot(tmp_path):
    return draw_disc(tmp_path / "shot.png")


@pytest.fixture
def elsewhere(monkeypatch):
    """Makes the scripted server pass for one on another machine."""
    return lambda host="models.example": monkeypatch.setattr(ServerHttp, "remote_host", host)


def prepared(path):
    return opened(attach_image(path, path.name).data_url)


def test_a_photograph_is_turned_upright_and_loses_its_metadata(tmp_path):
    picture, exif = Image.new("RGB", (80, 40), "white"), Image.Exif()
    picture.paste(RED, (0, 0, 40, 40))
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "A camera"
    picture.save(tmp_path / "a.jpg", exif=exif)
    upright = prepared(tmp_path / "a.jpg")
    assert upright.size == (40, 80)
    assert upright.getpixel((20, 10))[1] < 30 < 220 < upright.getpixel((20, 70))[1]
    assert not upright.getexif()


@pytest.mark.parametrize(
    ("mode", "value", "name", "shown"),
    [
        ("RGBA", (0, 0, 0, 0), "a.png", WHITE),
        ("LA", (0, 255), "a.png", (0, 0, 0)),
        ("I;16", 0x8000, "a.png", (128, 128, 128)),
        ("CMYK", (0, 255, 255, 0), "a.tiff", RED),
        ("RGB", RED, "a.gif", RED),
        ("1", 1, "a.bmp", WHITE),
    ],
)
def test_any_mode_looks_as_it_should(tmp_path, mode, value, name, shown):
    Image.new(mode, (8, 8), value).save(tmp_path / name)
    assert prepared(tmp_path / name).getpixel((4, 4)) == shown


def test_only_what_is_larger_than_a_screen_is_scaled(tmp_path):
    assert prepared(draw_disc(tmp_path / "a.png", size=(1920, 1080))).size == (1920, 1080)
    assert prepared(draw_disc(tmp_path / "b.png", size=(3840, 2160))).size == (1920, 1080)
    assert prepared(draw_disc(tmp_path / "c.png", size=(9000, 1))).size == (2048, 2)
    Image.frombytes("RGB", (700, 700), random.Random(0).randbytes(3 * 700 * 700)).save(tmp_path / "d.png")
    assert prepared(tmp_path / "d.png").format == "JPEG"


@given(st.sampled_from(["PNG", "JPEG", "GIF", "WEBP", "BMP"]), st.integers(30, 300), st.binary(max_size=4))
def test_damage_gives_an_error_or_a_picture_and_never_a_crash(tmp_path, kind, place, noise):
    data = io.BytesIO()
    Image.linear_gradient("L").resize((24, 24)).save(data, kind)
    sound = data.getvalue()
    path = tmp_path / f"{kind}-{place}-{noise.hex()}.png"
    path.write_bytes(sound[:place] + noise + (sound[place + len(noise) :] if noise else b""))
    try:
        width, height = prepared(path).size
    except MaxwellError as error:
        assert path.name in error.cause and error.remedy
    else:
        assert width * height <= MOST_PIXELS


def claiming_to_be(side, png):
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


async def test_a_bad_image_is_refused_before_anything_is_stored(server, session, shot, project):
    sound = shot.read_bytes()
    for data, complaint in [
        (sound[:200], "is damaged"),
        (b"", "is damaged"),
        (claiming_to_be(9000, sound), "64 million pixels"),
        (claiming_to_be(10_000, sound), "64 million pixels"),
        (claiming_to_be(60_000, sound), "64 million pixels"),
    ]:
        shot.write_bytes(data)
        with pytest.raises(MaxwellError, match=complaint):
            await session.send("look", [shot])
    with shot.open("wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    with pytest.raises(MaxwellError, match="the limit is"):
        await session.send("look", [shot])
    with pytest.raises(MaxwellError, match="10 images at most"):
        await session.send("look", [project / f"{n}.png" for n in range(11)])
    assert (server.requests, await session.history()) == ([], [])


async def test_an_image_outlives_its_file_and_ends_with_its_conversation(server, folders, project, shot):
    server.script("A disc.", "Red.")
    async with running(folders) as (app, _):
        await (await app.open_session(project, "s")).send("What is it?", [shot])
    shot.unlink()
    async with running(folders) as (app, _):
        session = await app.open_session(project, "s")
        await session.send("Its colour?")
        first, second = server.requests
        assert extends(second, first)
        assert [image.getpixel((160, 120)) for image in sent_images(second)] == [RED]
        assert first["messages"][1]["content"][-1]["text"] == "(Image shot.png)\n\nWhat is it?"
        trace = (await session.history())[1].attachments[-1].data_url[-200:].encode()

        def holders():
            return [path for path in folders.home.rglob("*") if path.is_file() and trace in path.read_bytes()]

        assert holders()
        await app.delete_conversation(session.conversation)
        assert not holders()


async def test_a_named_image_is_sent_only_after_an_at_sign_and_only_once(server, session, project):
    draw_disc(project / "logo.png")
    server.otherwise = "Yes."
    for text in ("Move logo.png", "Is @logo.png red?", "Is @logo.png round?"):
        await session.send(text)
    await session.send("Again", [project / "logo.png"])
    assert [len(sent_images(request)) for request in server.requests] == [0, 1, 1, 2]


async def test_images_count_toward_a_small_context_and_compaction_drops_them(
    server, configure, folders, project
):
    configure("[endpoint]\ncontext_size = 4096\n")
    server.otherwise = "Seen."
    async with running(folders) as (app, seen):
        session = await app.open_session(project)
        for number in range(4):
            shot = draw_disc(project / f"{number}.png", size=(1920, 1080))
            assert (await session.send("And this?", [shot])).status == "done"
        assert "Images that you can no longer see: 0.png" in seen.of("compacted")[0].summary
    last = sent_images(server.requests[-1])
    assert 1 <= len(last) < 3 and last[-1].width < 1920


async def test_a_server_that_refuses_images_does_not_end_the_conversation(server, folders, project, shot):
    refusal = Fail(400, {"message": "image input is not supported"})
    server.otherwise = lambda request: refusal if sent_images(request) else "Text only."
    async with running(folders) as (app, _):
        session = await app.open_session(project, "s")
        assert "did not take the image" in (await session.send("look", [shot])).text
        assert (await session.send("never mind")).text == "Text only."
        stored = await session.history()
        assert "cannot see images, so shot.png was not sent" in (await session.send("look", [shot])).text
        assert await session.history() == stored
    async with running(folders) as (app, _):
        assert (await (await app.open_session(project, "s")).send("go on")).text == "Text only."
    assert "You cannot see it" in server.requests[-1]["messages"][1]["content"]


async def test_consent_is_asked_once_a_conversation_and_for_one_host(
    server, folders, project, shot, elsewhere
):
    elsewhere()
    server.otherwise = "Seen."
    async with running(folders, attended=True) as (app, seen):
        session = await app.open_session(project, "s", SessionOptions(approve="all"))
        for asked, (choice, status) in enumerate([("deny", "stopped"), ("allow", "done")], 1):
            run = asyncio.create_task(session.send("look", [shot]))
            question = await seen.next("approval_requested", asked)
            assert (question.display.title, question.display.body) == (
                "Send images to models.example?",
                "shot.png",
            )
            assert (server.requests, await session.history()) == ([], [])
            app.approvals.answer(question.id, choice)
            assert (await run).status == status
    async with running(folders) as (app, _):
        await (await app.open_session(project, "s")).send("again", [shot])
        assert "only with your consent" in (await (await app.open_session(project)).send("", [shot])).text
        await (await app.open_session(project, options=SessionOptions(approve="all"))).send("", [shot])
    elsewhere("other.example")
    async with running(folders) as (app, _):
        await (await app.open_session(project, "s")).send("go on")
    assert [len(sent_images(request)) for request in server.requests] == [1, 2, 1, 0]


async def test_an_image_and_its_consent_reach_another_maxwells_model(
    server, configure, folders, project, shot, elsewhere
):
    configure(f"[endpoint]\nslot_folder = {json.dumps(str(project))}\n")
    elsewhere()
    server.script("Seen.")
    async with running(folders) as (owner, _), running(folders) as (guest, _):
        await owner.tiers.smart.describe()
        await (await guest.open_session(project, options=SessionOptions(approve="all"))).send("look", [shot])
        assert guest.status.detail == "Shared by another Maxwell."
    assert [image.getpixel((160, 120)) for image in sent_images(server.requests[0])] == [RED]


async def test_an_image_that_cannot_go_does_not_end_the_run(server, folders, project, shot, elsewhere):
    elsewhere()
    server.script(Say("Done.", wait_after=(gate := threading.Event())))
    async with running(folders) as (app, seen):
        session = await app.open_session(project)
        run = asyncio.create_task(session.send("work"))
        await seen.next("text_delta")
        await session.send("and this", [shot])
        gate.set()
        assert (await run).status == "done"
        assert seen.of("notice")[0].text.startswith("Not delivered: and this\nAn image goes")


def test_the_command_line_takes_an_image_whatever_its_name(server, project, shot):
    shot.rename(project / "capture")
    (project / "notes.txt").write_text("words")
    server.script("A disc.")
    done = command("run", "--json", "What is it?", "--image", "capture", cwd=project)
    assert events(done.stdout)[-1]["text"] == "A disc." and "base64" not in done.stdout
    assert len(sent_images(server.requests[0])) == 1
    wrong = command("chat", "--image", "notes.txt", cwd=project)
    assert wrong.returncode == 2 and "notes.txt is not an image" in wrong.stderr
