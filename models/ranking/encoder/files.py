"""Finds an encoder's files in a folder, in Hugging Face's cache, or by downloading them."""

import filecmp
import hashlib
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from rich import filesize

from models.interface import DEFAULT_ENCODER, SetupError

# These are the sets of files that can make an encoder, best first. Each starts with the model.
Layout = tuple[str, ...]
_ONNX = [
    (model, "tokenizer.json")
    for model in ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
]
_SAFETENSORS = ("model.safetensors", "sentencepiece.bpe.model", "config.json")
_LAYOUTS = [*_ONNX, _SAFETENSORS]

Files = dict[str, Path]  # by their names in a layout, and in its order


class Shipped(NamedTuple):
    """An encoder that the shipped weights were trained on."""

    repository: str
    revision: str
    layout: Layout
    digests: tuple[str, ...]  # the start of each file's SHA-256


SHIPPED = {
    "english": Shipped(
        DEFAULT_ENCODER,
        "751bff37182d3f1213fa05d7196b954e230abad9",
        _ONNX[0],
        ("afdb6f1a0e45b715", "da0e79933b9ed517"),
    ),
    "multilingual": Shipped(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        _SAFETENSORS,
        ("eaa086f0ffee582a", "cfc8146abe2a0488", "6300193cb75e01cf"),
    ),
}


def find_files(source: str) -> Files:
    """Only an encoder that is neither a folder nor in the cache needs the network."""
    shipped = _shipped(source)
    if Path(source).is_dir() and not shipped:
        files = _first_whole(_LAYOUTS, partial(_in_folder, source))
    else:
        repository, revision = (shipped.repository, shipped.revision) if shipped else (source, None)
        layouts = [shipped.layout] if shipped else _ONNX
        try:
            files = _first_whole(layouts, partial(_cached, repository, revision))
            files = files or _first_whole(layouts, partial(_download, repository, revision))
        except Exception as error:  # each version of the hub's client has its own HTTP library
            cause = " ".join(str(error).split())
            raise SetupError(
                f"the encoder {source} is not a folder, and Hugging Face did not give it: {cause}"
            ) from error
    if not files:
        models = " or ".join(model for model, _ in _ONNX)
        raise SetupError(f"the encoder {source} has no {models} with a tokenizer.json")
    return files


def identify(source: str, files: Files) -> tuple[str | None, str]:
    """Return the name of the shipped encoder that has these contents, and the model's checksum."""
    digests = tuple(map(_digest, files.values()))
    name = next((name for name, shipped in SHIPPED.items() if shipped.digests == digests), None)
    if name is None and _shipped(source):
        cached = " and ".join(str(path.resolve()) for path in files.values())
        raise SetupError(f"the encoder {source} is damaged. To download it again, delete {cached}")
    return name, digests[0][:8]


def copy_files(files: Files, folder: Path) -> None:
    """Make a folder into an encoder, unless that would overwrite another or mix with it."""
    held = {name for name in chain(*_LAYOUTS) if (folder / name).exists()}
    for name in sorted(held):
        if name not in files or not filecmp.cmp(files[name], folder / name, shallow=False):
            raise SetupError(f"{folder / name} is not this encoder's. Give an empty folder")
    for name in files.keys() - held:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(files[name], folder / f"{name}.part").replace(folder / name)


def _shipped(source: str) -> Shipped | None:
    """A folder that holds an encoder comes before a shipped encoder of the same name."""
    if _first_whole(_LAYOUTS, partial(_in_folder, source)):
        return None
    return SHIPPED.get("english" if source == DEFAULT_ENCODER else source)


def _first_whole(layouts: Sequence[Layout], find: Callable[[str], Path | None]) -> Files | None:
    for layout in layouts:
        files = {}
        for name in layout:
            if (path := find(name)) is None:
                break
            files[name] = path
        else:
            return files
    return None


def _in_folder(folder: str, name: str) -> Path | None:
    return path if (path := Path(folder, name)).is_file() else None


def _cached(repository: str, revision: str | None, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


def _download(repository: str, revision: str | None, name: str) -> Path | None:
    """The hub's client adds a progress bar if standard error is a terminal."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    if path := _cached(repository, revision, name):
        return path
    try:
        # This request is made once, whereas the download would retry a dead network for minutes.
        size = get_hf_file_metadata(
            hf_hub_url(repository, name, revision=revision), timeout=10
        ).size
    except errors.RemoteEntryNotFoundError:
        return None
    print(f"Downloading {name} of {repository} ({filesize.decimal(size or 0)}).", file=sys.stderr)
    return Path(hf_hub_download(repository, name, revision=revision))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
