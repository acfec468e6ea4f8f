import bz2
import gzip
import lzma
import pickle
import random
import tarfile

import pandas as pd
import pytest

from claimsift.errors import InputError
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.sources.reader import read_table

FRAME = pd.DataFrame({"make": ["Saab", "Ford"], "amount": [1.5, 250]})
TEXT = FRAME.to_csv(index=False).encode()
NOISE = random.Random(0).randbytes(3000)


def tar(path):
    with tarfile.open(path, "w") as archive:
        archive.add(__file__, "claims.csv")


@pytest.mark.parametrize("encoding", [None, "cp1252", "latin-1", "utf-16"])
@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\0\x01\0\0Standard ACE DB" + bytes(99), "a database"),
        (tar, "an archive"),
        (gzip.compress(b"<stata_dta>"), "Stata data"),
        (FRAME.to_feather, "Arrow data"),
        (b"\x89PNG\r\n\x1a\n" + NOISE, "an image"),
        (b"\x7fELF" + bytes(99), "a program"),
        (bz2.compress(TEXT), "an archive"),
        (lzma.compress(TEXT), "an archive"),
        (pickle.dumps(FRAME), "binary data"),
        (NOISE, "binary data"),
        (gzip.compress(NOISE), "binary data"),
        (bytes(99), "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_wrong_kind_of_file_is_not_sent_for_an_encoding(tmp_path, content, kind, encoding):
    path = tmp_path / "claims.csv"
    content(path) if callable(content) else path.write_bytes(content)
    with pytest.raises(InputError, match=f"wrong kind of file: it holds {kind}") as refusal:
        read_table(path, ReadOptions(encoding=encoding))
    assert "encoding" not in str(refusal.value)


@pytest.mark.parametrize(
    ("encoding", "make"),
    [
        ("cp1252", "Citroën"),
        ("cp037", "Citroën"),
        ("shift_jis", "トヨタ"),
        *[(f"utf-{wide}", "АБВГДЕЖЗ 丁七三") for wide in ("16-le", "16-be", "32-le", "32-be")],
    ],
)
def test_text_in_another_encoding_is_still_text(saved, encoding, make):
    path = saved(f"make,n\n{make},1\n".encode(encoding))
    with pytest.raises(InputError, match="name its encoding"):
        read_table(path)
    assert read_table(path, ReadOptions(encoding=encoding)).cells["make"].to_pylist() == [make]


def test_an_encoding_that_failed_is_not_suggested(saved):
    with pytest.raises(InputError, match="is not windows-1252 text") as refusal:
        read_table(saved(TEXT.decode().encode("utf-16-le")), ReadOptions(encoding="windows-1252"))
    assert "1252" not in refusal.value.hint


def test_padding_and_separators_may_be_control_characters(saved):
    path = saved("id\x01make\n1\x01Saab\0\0\0\0\n2\x01Ford\0\0\0\0\n\x1a")
    assert read_table(path, ReadOptions(sep="\x01")).cells["id"].to_pylist() == ["1", "2"]
