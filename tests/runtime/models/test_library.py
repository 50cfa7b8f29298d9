import hashlib
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.protocol.errors import MaxwellError
from app.protocol.progress import Cancelled
from app.runtime.engines.engine import Engine
from app.runtime.models.catalogue import load_catalogue
from app.runtime.models.names import parse_name
from app.runtime.models.shelf import ModelShelf
from tests.support.file_server import dead_address
from tests.support.provisioning import PLAIN, Recorder
from tests.support.random_gguf import TINY, write_model, write_projector

ENGINE = Engine(Path("llama-server"), "test", "own", frozenset({"cpu"}))


def ensure(library, name, reporter=None):
    return library.ensure(str(name), ENGINE, PLAIN, reporter or Recorder())


def write_split(folder):
    folder.mkdir()
    write_model(folder / "m-Q8_0.gguf", TINY["dense"], split_max_tensors=20)
    return sorted(folder.iterdir())


def test_a_catalogue_model_is_fetched_once_and_recorded(library, hub, weights, projector):
    files = {"Q-Q8_0.gguf": b"no", "Q-UD-Q4_K_XL.gguf": weights, "mmproj-F16.gguf": projector}
    revision = hub.publish("unsloth/Qwen3.5-4B-GGUF", files)
    assert library.find("qwen3.5-4b") is None
    model = ensure(library, "Qwen3.5-4B")
    assert (model.name, model.starter, model.sampling.top_k) == ("qwen3.5-4b", False, 20)
    assert (model.weights.read_bytes(), model.projector.read_bytes()) == (weights, projector)
    assert model.fingerprint == hashlib.sha256(weights).hexdigest()
    assert json.loads(model.weights.with_name("model.json").read_text())["revision"] == revision
    assert {request.authorization for request in hub.requests} == {"Bearer made-up"}
    hub.requests.clear()
    assert ensure(library, "unsloth/Qwen3.5-4B-GGUF:UD-Q4_K_XL") == library.find(model.name) == model
    assert hub.requests == []


def test_any_repository_works_and_split_files_come_whole(library, hub, tmp_path):
    shards = write_split(tmp_path / "split")
    hub.publish("Owner/Repo", {f"Q8_0/{shard.name}": shard.read_bytes() for shard in shards})
    model = ensure(library, "https://huggingface.co/Owner/Repo")
    assert (model.name, model.weights.name) == ("Owner/Repo:Q8_0", shards[0].name)
    assert hub.downloaded() == [shard.name for shard in shards] and len(shards) == 2
    assert library.find("owner/repo") == library.find("owner/repo:q8_0") == model
    assert library.find("owner/repo:Q4_0") is None
    row = library.listing(PLAIN)[-1]
    assert (row.name, row.installed, row.fit.level) == (model.name, True, "cpu")
    assert row.size == sum(shard.stat().st_size for shard in shards)


def test_an_interrupted_model_is_not_installed_and_resumes(library, hub, weights, projector):
    hub.publish("o/r", {"m-Q4_0.gguf": weights, "mmproj.gguf": projector})
    with pytest.raises(Cancelled):
        ensure(library, "o/r", Recorder(lambda _, done, total: done > len(weights) + 1000))
    assert library.find("o/r") is None
    assert ensure(library, "o/r").projector.read_bytes() == projector
    assert hub.starts("m-Q4_0.gguf") == [0] and hub.starts("mmproj.gguf")[-1] > 1000


def test_a_file_cut_short_later_is_mended(library, hub, weights):
    hub.publish("o/r", {"m-Q4_0.gguf": weights})
    ensure(library, "o/r").weights.write_bytes(weights[:5000])
    assert library.find("o/r") is None
    assert ensure(library, "o/r").weights.read_bytes() == weights
    assert hub.starts(".gguf") == [0, 5000]


def test_two_at_once_share_one_download(library, hub, weights):
    hub.publish("o/r", {"m-Q4_0.gguf": weights})
    waiting = threading.Event()

    def hold_until_one_waits(label, *_):
        if label.startswith("Waiting for another Maxwell"):
            with pytest.raises(MaxwellError, match="Another Maxwell is getting"):
                library.remove("o/r:Q4_0")
            waiting.set()
        if label.startswith("Downloading"):
            assert waiting.wait(30)

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: ensure(library, "o/r", Recorder(hold_until_one_waits)), range(2))
    assert first == second and hub.downloaded() == ["m-Q4_0.gguf"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (None, "o/r is not available: .* 404 .*HF_TOKEN"),
        ({"pytorch_model.bin": b"x"}, "neither GGUF nor safetensors"),
        ({"m-Q4_0.gguf": b"<html>"}, "not a GGUF"),
        ({"m-Q4_0-00001-of-00002.gguf": b"x"}, "lacks its file m-Q4_0-00002-of-00002.gguf"),
    ],
)
def test_a_bad_repository_is_explained(library, hub, files, message):
    if files:
        hub.publish("o/r", files)
    with pytest.raises(MaxwellError, match=message):
        ensure(library, "o/r")
    assert library.find("o/r") is None


def test_a_gated_file_asks_for_a_token(library, hub, weights):
    revision = hub.publish("o/r", {"m.gguf": weights})
    hub.statuses[f"/o/r/resolve/{revision}/m.gguf"] = 401
    with pytest.raises(MaxwellError, match="HF_TOKEN"):
        ensure(library, "o/r")


def test_a_bad_endpoint_is_explained(library, hub, monkeypatch):
    hub.files["/api/models/o/r"] = b"<html>Log in</html>"
    with dead_address() as nowhere:
        for endpoint, message in ((hub.url, "HF_ENDPOINT"), (nowhere, "network"), ("words", "web address")):
            monkeypatch.setenv("HF_ENDPOINT", endpoint)
            with pytest.raises(MaxwellError, match=message):
                ensure(library, "o/r")


def test_remove_deletes_downloads_whole_or_not(library, empty, hub, weights):
    hub.publish("o/r", {"m-Q4_0.gguf": weights, "m-Q8_0.gguf": weights})
    ensure(library, "o/r:Q4_0")
    with pytest.raises(Cancelled):
        ensure(library, "o/r:Q8_0", Recorder(lambda _, done, total: done > 0))
    with pytest.raises(MaxwellError, match="o/r:Q4_0, o/r:Q8_0"):
        library.remove("o/r")
    library.remove("o/r:Q4_0")
    library.remove("o/r")
    assert not list(empty.models.rglob("*.gguf*"))
    with pytest.raises(MaxwellError, match="not installed"):
        library.remove("o/r")


def test_a_local_file_is_used_in_place_and_never_deleted(library, hub, tmp_path, weights, monkeypatch):
    path = tmp_path / "my models" / "naïve.gguf"
    path.parent.mkdir()
    path.write_bytes(weights)
    monkeypatch.chdir(tmp_path)
    model = ensure(library, "my models/naïve.gguf")
    assert (model.name, model.weights, model.projector) == (str(path), path, None)
    assert library.find(model.name) == library.find("my models") == model
    with pytest.raises(MaxwellError, match="does not delete your own"):
        library.remove(model.name)
    assert path.read_bytes() == weights and hub.requests == []
    path.write_bytes(weights[:-1] + bytes([weights[-1] ^ 1]))
    assert library.find(model.name).fingerprint != model.fingerprint


def test_any_local_shard_names_the_model_but_all_must_be_there(library, tmp_path):
    first, second = write_split(tmp_path / "split")
    assert ensure(library, second).weights == first
    second.unlink()
    with pytest.raises(MaxwellError, match="is missing"):
        ensure(library, first)


@pytest.mark.parametrize(
    ("name", "width", "neighbour", "paired"),
    [
        ("mmproj-F16.gguf", 256, "m-Q8_0.gguf", True),
        ("mmproj-m-f16.gguf", 256, "other.gguf", True),
        ("mmproj-F16.gguf", 256, "other.gguf", False),
        ("mmproj-other-f16.gguf", 256, "m-Q8_0.gguf", False),
        ("mmproj-F16.gguf", 128, "m-Q8_0.gguf", False),
    ],
)
def test_only_its_own_projector_is_paired(library, tmp_path, weights, name, width, neighbour, paired):
    (tmp_path / "m-Q4_0.gguf").write_bytes(weights)
    (tmp_path / neighbour).touch()
    write_projector(tmp_path / name, width)
    assert ensure(library, tmp_path / "m-Q4_0.gguf").projector == (tmp_path / name if paired else None)


def test_a_local_file_that_is_no_model_is_explained(library, tmp_path, weights, projector):
    contents = {"not a GGUF": b"hello", "incomplete": weights[:-100], "vision projector": projector}
    for message, content in contents.items():
        (tmp_path / "m.gguf").write_bytes(content)
        with pytest.raises(MaxwellError, match=message):
            ensure(library, tmp_path / "m.gguf")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("smolm2-1.7b", "Did you mean smollm2-1.7b"),
        ("qwen3.5", "Did you mean qwen3.5-9b or qwen3.5-4b"),
        ("", "no model called"),
        ("models/missing.gguf", "no model at"),
        ("../up/and/away", "no model at"),
        ("~nobody-at-all/m.gguf", "no model at"),
        ("x" * 300 + ".gguf", "no model at"),
        ("x" * 2000, "not a model's name"),
        ("o/r\0", "not a model's name"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_name_is_explained_without_the_network(library, hub, name, message):
    with pytest.raises(MaxwellError, match=message):
        ensure(library, name)
    assert library.find(name) is None and hub.requests == []


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.text("ab./:@~\\- ", max_size=8))
def test_no_name_leads_out_of_the_cache(empty, name):
    try:
        target = parse_name(name, load_catalogue())
    except MaxwellError:
        return
    folder = ModelShelf(empty.models).folder(str(target) if isinstance(target, Path) else target.name)
    assert folder.resolve().parent == empty.models.resolve()


def test_a_model_that_any_engine_has_loaded_is_not_removed(library, empty):
    weights = empty.models / "owner@repo@q4_0" / "m.gguf"
    weights.parent.mkdir(parents=True)
    weights.write_bytes(b"12345")
    assert library.unfinished() == {"owner/repo:Q4_0": 5}
    with subprocess.Popen([sys.executable, "-c", "input()", "-m", weights], stdin=subprocess.PIPE) as engine:
        with pytest.raises(MaxwellError, match="is loaded"):
            library.remove("owner/repo:Q4_0")
        engine.communicate(b"\n")
    library.remove("owner/repo:Q4_0")
    assert library.unfinished() == {}


def test_own_files_are_listed_once_each_and_a_lost_one_says_so(library, weights, tmp_path):
    (tmp_path / "mine.gguf").write_bytes(weights)
    own = [f"{tmp_path}/mine.gguf", f"{tmp_path}/./mine.gguf", f"{tmp_path}/lost.gguf", "qwen3.5-4b", ""]
    mine, lost = (row for row in library.listing(PLAIN, own=own) if row.own)
    assert (mine.name, mine.size, mine.fit.usable) == (own[0], len(weights), True)
    assert (lost.installed, lost.fit.summary) == (False, "The file is not there.")
