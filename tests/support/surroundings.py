"""A catalogue of the test's own, and the folders in which other programs keep their models."""

import json


def set_catalogue(monkeypatch, folder, *models):
    """Each is (name, repository, gigabytes), best first."""
    entries = (
        f'[[model]]\nname = "{name}"\ndescription = "For tests"\nrepository = "{repository}"\n'
        f'quant = "Q8_0"\nweights_gb = {size}\nstarter = true\n'
        for name, repository, size in models
    )
    (folder / "catalogue.toml").write_text("\n".join(entries))
    monkeypatch.setattr("app.runtime.models.catalogue.RESOURCES", folder)


def put(path, data=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def put_ollama_model(store, name, tag, weights):
    layers = [
        {"mediaType": "application/vnd.ollama.image.template", "digest": "sha256:00"},
        {"mediaType": "application/vnd.ollama.image.model", "digest": f"sha256:{name}"},
    ]
    manifest = store / "manifests" / "registry.ollama.ai" / "library" / name / tag
    put(manifest, json.dumps({"layers": layers}).encode())
    return put(store / "blobs" / f"sha256-{name}", weights)


def port_of(url):
    return int(url.removesuffix("/v1").rpartition(":")[2])
