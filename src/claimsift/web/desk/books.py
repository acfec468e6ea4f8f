"""Give each request the desk as it works on the book of business that the request names.

A book, such as motor or home, has its own model, claims and queue. A request names it with the
parameter `book`. A `Site` holds the store and the model of one book, and all that books share.
"""

from dataclasses import replace

from anyio.to_thread import run_sync
from fastapi import Request

from claimsift.desk.storage.store import Store
from claimsift.errors import UnknownBook
from claimsift.store_schema.books import DEFAULT_BOOK
from claimsift.web.desk.callers import is_known_caller
from claimsift.web.desk.site import Site
from claimsift.web.desk.stored_model import StoredModel

# These routes for programs cover all books, so they need no default book.
_DESK_WIDE_PATHS = ("/v1/events", "/v1/parties", "/v1/files", "/v1/matches")


def _needs_named_book(request: Request) -> bool:
    """Return whether a request is refused if it names no book and there is no default one.

    A page shows the first book instead, and lets the person choose another.
    """
    path = request.scope["path"]
    if path.startswith("/v1/referrals"):
        # A caller's referrals are listed and withdrawn across books. Only a claim's id needs one.
        return request.method == "POST" or "claim" in request.query_params
    return path.startswith("/v1/") and not path.startswith(_DESK_WIDE_PATHS)


class BookSites:
    """The site of each book. A book that is added while the server runs gets one when asked for.

    `first` is the site of the default book, or of the oldest book if there was none at the start.
    """

    def __init__(self, first: Site) -> None:
        self.first = first
        self._by_name = {first.store.book.name.casefold(): first}

    def _site_of(self, store: Store) -> Site:
        """Return the site for the store's book, and read its model if that is new here."""
        if (key := store.book.name.casefold()) not in self._by_name:
            model = StoredModel(store, self.first.service.limits)
            self._by_name[key] = replace(self.first, store=store, model=model)
        return self._by_name[key]

    def _look_up(self, request: Request, name: str) -> Site:
        """Find a book in the store, or refuse a name that it lacks."""
        try:
            return self._site_of(self.first.store.in_book(name or None))
        except UnknownBook:
            # The error lists the books. A stranger gets the route's own refusal instead.
            if (name or _needs_named_book(request)) and is_known_caller(request, self.first):
                raise
            return self.first

    async def named(self, request: Request, name: str) -> Site:
        """Return the site of the book with this name, or with a blank that of the default book."""
        # No book is ever removed or renamed, so a known one needs no look at the store.
        known = self._by_name.get((name or DEFAULT_BOOK.name).casefold())
        return known or await run_sync(self._look_up, request, name)
