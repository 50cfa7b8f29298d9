import os
import socket

from app.runtime import discovery
from app.runtime.discovery import Surroundings, find_files, find_servers
from tests.support.file_server import FileServer, dead_address
from tests.support.surroundings import port_of, put, put_ollama_model


def test_each_program_s_models_are_found_once_and_nothing_else(tmp_path):
    studio, hub, ollama = tmp_path / "studio", tmp_path / "hub", tmp_path / "ollama"
    for name in ("big-00001-of-00002.gguf", "big-00002-of-00002.gguf", "mmproj-F16.gguf", "a.gguf.part"):
        put(studio / "owner" / "repo" / name)
    put(studio / "orphan-00002-of-00002.gguf")
    blob = put(hub / "models--o--r" / "blobs" / "abc")
    for revision in ("one", "two"):
        link = hub / "models--o--r" / "snapshots" / revision / "é model.gguf"
        link.parent.mkdir(parents=True)
        link.symlink_to(blob)
    (hub / "loop").symlink_to(hub)
    (hub / "gone.gguf").symlink_to(hub / "nothing")
    os.mkfifo(hub / "pipe.gguf")
    weights = put_ollama_model(ollama, "qwen", "4b", b"")
    put_ollama_model(ollama, "deleted", "latest", b"").unlink()
    for name, junk in {"a": b"{", "b": b"[]", "c": b'{"layers": [1]}', "d": b"\xff"}.items():
        put(ollama / "manifests" / "host" / "library" / "broken" / name, junk)
    found = {each.title: each.path for each in find_files([studio, hub, ollama, tmp_path / "none"], 60)}
    assert sorted(found) == ["big", "qwen:4b", "é model"]
    assert (found["qwen:4b"], found["big"].name) == (weights, "big-00001-of-00002.gguf")
    assert find_files([studio], 0) == []


async def test_only_ports_that_list_a_chat_model_count(monkeypatch):
    monkeypatch.setattr(discovery, "_ANSWER_SECONDS", 2)
    with FileServer() as good, FileServer() as page, FileServer() as odd, dead_address() as dead:
        good.put_json("/v1/models", {"data": [{"id": "qwen"}, {"id": "nomic-embed-text"}, {"id": 3}, 4]})
        page.files["/v1/models"] = b"<html>"
        odd.put_json("/v1/models", {"data": 7})
        with socket.create_server(("127.0.0.1", 0)) as silent:
            ports = [*map(port_of, (good.url, page.url, odd.url, dead)), silent.getsockname()[1]]
            found = await find_servers(ports)
    assert [(each.url, each.models) for each in found] == [(f"{good.url}/v1", ("qwen",))]


def test_the_environment_replaces_the_usual_places(tmp_path, monkeypatch):
    monkeypatch.setenv("MAXWELL_LOOK_IN", f"{tmp_path}{os.pathsep}4321")
    assert Surroundings.from_environment() == Surroundings((tmp_path,), (4321,))
    monkeypatch.setenv("MAXWELL_LOOK_IN", "")
    assert Surroundings.from_environment() == Surroundings()
    monkeypatch.delenv("MAXWELL_LOOK_IN")
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path))
    usual = Surroundings.from_environment()
    assert tmp_path in usual.folders
    assert {11434, 1234, 8080} <= set(usual.ports)
