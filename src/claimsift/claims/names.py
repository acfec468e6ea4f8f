"""When two spellings are the same name or category."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """The key of a category: letter case, spacing and the form of accents do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=4096)
def loose_name(name: str) -> str:
    """The key under which "Claim date", "claim_date" and "ClaimDate" are one column name."""
    return re.sub(r"[\s_:.\-]+", "", fold(name))
