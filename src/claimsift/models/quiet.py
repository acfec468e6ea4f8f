"""Suppress libraries' warnings in fits that run side by side in threads.

Warning filters belong to the whole process, so `catch_warnings` in one thread undoes another's.
Here the first fit to start sets one filter, and the last to end restores what was there. The
filter matches only in a thread that is fitting, so the caller's own warnings still show.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_lock = threading.Lock()
_fitting: list[int] = []
_filters = ExitStack()


class _MatchesWhileFitting(type):
    """A metaclass that makes a warning filter match only in threads that are fitting."""

    def __subclasscheck__(cls, category: type) -> bool:
        # A deprecation is ours to mend, and the tests must see it.
        is_deprecation = issubclass(category, DeprecationWarning | FutureWarning)
        return threading.get_ident() in _fitting and not is_deprecation


class _FitWarning(Warning, metaclass=_MatchesWhileFitting):
    """The category of the filter. It matches any warning of a fit, except a deprecation."""


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Silence this thread's warnings. A fit reports trouble by `LearnedClassifier.converged`."""
    with _lock:
        if not _fitting:
            _filters.enter_context(warnings.catch_warnings(action="ignore", category=_FitWarning))
        _fitting.append(threading.get_ident())
    try:
        yield
    finally:
        with _lock:
            _fitting.remove(threading.get_ident())
            if not _fitting:
                _filters.close()
