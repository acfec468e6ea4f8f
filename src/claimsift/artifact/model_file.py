"""The model file: a zip of a JSON manifest and .npy arrays. Opening one runs no code."""

import hashlib
import io
import json
import math
import os
import re
import threading
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from claimsift.artifact.model import ModelArtifact
from claimsift.artifact.prediction import PredictionArtifact
from claimsift.errors import InputError
from claimsift.files import write_files
from claimsift.wording import setting

AnyModel = ModelArtifact | PredictionArtifact

# Any new stored field, kind or member raises FORMAT. Give a new field a default that keeps the
# behaviour of older files, which then load as they are. Save a model and the list of fields under
# tests/formats/<FORMAT>/.
FORMAT = 2
# numpy reads a header with `ast`, which Python 3.11 cannot safely run in two threads at once.
_ONE_READER = threading.Lock()
MOST_UNPACKED_BYTES = 512 * 2**20
MOST_MEMBERS = 50_000
_MANIFEST, _DIGEST = "manifest.json", "sha256.txt"
# The key under which the manifest holds each type of model.
MODEL_TYPES: dict[str, type[AnyModel]] = {"model": ModelArtifact, "prediction": PredictionArtifact}
_ARRAY = re.compile(r"arrays/[0-9]+\.npy")
# The types of pydantic's errors for a field, key or kind that this version does not know.
_UNKNOWN = {"extra_forbidden", "unexpected_keyword_argument", "literal_error", "union_tag_invalid"}
# What zipfile, json, numpy and pydantic raise on damaged bytes.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def _digest(members: Mapping[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(members.keys() - {_DIGEST}):
        digest.update(name.encode() + hashlib.sha256(members[name]).digest())
    return digest.hexdigest().encode()


def model_bytes(model: AnyModel) -> bytes:
    """The content of a model file. The same model always gives the same bytes."""
    arrays: dict[int, tuple[str, np.ndarray]] = {}
    key = next(key for key, kind in MODEL_TYPES.items() if isinstance(model, kind))
    manifest = {"format": FORMAT, key: model.model_dump(mode="json", context=arrays)}
    members = {_MANIFEST: json.dumps(manifest, indent=1).encode()}
    for name, array in arrays.values():
        np.save(content := io.BytesIO(), array, allow_pickle=False)
        members[name] = content.getvalue()
    members[_DIGEST] = _digest(members)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def save_model(model: AnyModel, path: str | os.PathLike[str]) -> None:
    write_files(Path(path).parent, {Path(path).name: model_bytes(model)})


def model_checksum(content: bytes) -> str:
    """The SHA-256 of a model file, by which `serve` and worklists name the model."""
    return hashlib.sha256(content).hexdigest()


def _unpack(content: bytes, source: str) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
        if len(entries) > MOST_MEMBERS or sum(e.file_size for e in entries) > MOST_UNPACKED_BYTES:
            raise _too_large(source)
        if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
            raise ValueError("unknown compression")
        return {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}


def _too_large(source: str) -> InputError:
    return InputError(
        f"{source} is past the limit for a model file: {MOST_UNPACKED_BYTES // 2**20} MB "
        f"unpacked, in {MOST_MEMBERS:,} parts.",
        "give the model.claimsift that train wrote.",
    )


def _array(content: bytes) -> np.ndarray:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    with _ONE_READER:
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if math.prod(shape) * dtype.itemsize > len(content):
            raise ValueError("an array is larger than its file")
        return np.load(io.BytesIO(content), allow_pickle=False)


def _try_out(model: AnyModel) -> None:
    """Score two made-up claims, so that mismatched arrays fail now and not in a worklist."""
    last_slots = [len(item.levels) for item in model.inputs]
    model.try_out(np.array([last_slots, np.full(len(last_slots), np.nan)]))


def _needs_newer(source: str, what: str) -> InputError:
    return InputError(
        f"{source} needs a newer claimsift: it has {what}.", "upgrade to a newer claimsift."
    )


def _refuse_unknown(source: str, names: list[str]) -> None:
    if names:
        raise _needs_newer(source, f'"{min(names)[:200]}", which this version does not know')


def _model(members: Mapping[str, bytes], source: str) -> AnyModel:
    manifest = json.loads(members[_MANIFEST])
    # A newer format may have another kind of checksum, so its number is read first.
    if (number := manifest["format"]) > FORMAT:
        raise _needs_newer(source, f"model format {number}, and this one reads up to {FORMAT}")
    if members[_DIGEST] != _digest(members):
        raise ValueError("the checksum does not match")
    key = next((key for key in MODEL_TYPES if key in manifest), "model")
    _refuse_unknown(source, list(manifest.keys() - {"format", key}))
    arrays = {name: _array(part) for name, part in members.items() if _ARRAY.fullmatch(name)}
    _refuse_unknown(source, list(members.keys() - {_MANIFEST, _DIGEST, *arrays}))
    try:
        return MODEL_TYPES[key].model_validate(manifest[key], context=arrays)
    except ValidationError as error:
        places = [fault["loc"] for fault in error.errors() if fault["type"] in _UNKNOWN]
        _refuse_unknown(source, [".".join(map(str, place)) for place in places])
        raise


def any_model_from_bytes(content: bytes, source: str) -> AnyModel:
    """Open a model file of this format or an older one. Errors call it `source`."""
    try:
        model = _model(_unpack(content, source), source)
        _try_out(model)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{source} is not a claimsift model, or it was cut short or altered.",
            "give the model.claimsift that train wrote; copy it again, or train again.",
        ) from error
    return model


def model_from_bytes(content: bytes, source: str) -> ModelArtifact:
    """Open a fraud model, and refuse any other."""
    model = any_model_from_bytes(content, source)
    if isinstance(model, PredictionArtifact):
        raise InputError(
            f"{source} predicts {model.target.described}, and a fraud model is needed here.",
            "give a model that was trained on fraud outcomes, without " + setting("task") + ".",
        )
    return model


def read_model_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder.", f"give the file {path / 'model.claimsift'}.")
        if path.stat().st_size > MOST_UNPACKED_BYTES:
            raise _too_large(str(path))
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{path} could not be read: {error.strerror}.",
            "give the model.claimsift that train wrote.",
        ) from error


def load_model(path: str | os.PathLike[str]) -> ModelArtifact:
    """Open the fraud model at `path`."""
    return model_from_bytes(read_model_bytes(Path(path)), str(path))


def load_any_model(path: str | os.PathLike[str]) -> AnyModel:
    """Open the model at `path`, whatever it predicts."""
    return any_model_from_bytes(read_model_bytes(Path(path)), str(path))
