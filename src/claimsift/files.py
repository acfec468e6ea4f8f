"""Writing output so that a failure leaves the earlier file whole."""

import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from operator import methodcaller
from pathlib import Path
from typing import Any

from claimsift.errors import InputError
from claimsift.wording import setting

SCHEMA_VERSION = 1
_OTHER_OUTPUT = "choose another " + setting("out") + "."


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place once the block ends well."""
    scratch = path.parent / f".{secrets.token_hex(6)}.part{path.suffix}"
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder.", "give the name of a file to write.")
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} could not be written: {error.strerror or error}.",
            "check the folder, its permissions and the free space. Earlier output is unchanged.",
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_files(folder: Path, contents: Mapping[str, str | bytes]) -> None:
    """Write files that belong together: none is replaced until all are on the disk."""
    with ExitStack() as stack:
        for name, content in contents.items():
            scratch = stack.enter_context(replacing(folder / name))
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any long work, an output that is an input or lies below a file."""
    sources = [source for source in inputs if source is not None and source.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(source) for source in sources):
            raise InputError(f"{output} is an input of this command.", _OTHER_OUTPUT)
        for folder in output.parents:
            if folder.is_file():
                raise InputError(f"{folder} is a file, not a folder.", _OTHER_OUTPUT)


def json_text(document: Mapping[str, Any], ascii_only: bool = False) -> str:
    """Strict JSON with a `schema_version`. A figure that is not finite becomes null."""
    from pydantic_core import to_json

    versioned = {"schema_version": SCHEMA_VERSION, **document}
    plain = methodcaller("tolist")  # for numpy's arrays and scalars
    text = to_json(
        versioned, indent=2, ensure_ascii=ascii_only, inf_nan_mode="null", fallback=plain
    )
    return text.decode() + "\n"
