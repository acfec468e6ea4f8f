"""The store's current model, as the routes that score and describe it need it."""

from contextlib import suppress
from functools import partial
from typing import Any

from anyio.to_thread import run_sync

from claimsift.desk.errors import StoreUnavailable
from claimsift.desk.loading.scoring import score_unstored
from claimsift.desk.models import DeskModel, current_model
from claimsift.desk.storage.store import Store
from claimsift.scoring.pipeline.answers import score_records
from claimsift.web.description import describe, request_schema
from claimsift.web.scoring_routes import Served
from claimsift.web.settings import Limits


class StoredModel:
    """Follows the store. While that is down, the last model still answers where it can."""

    def __init__(self, store: Store, limits: Limits) -> None:
        self._store, self._limits = store, limits
        self.desk = current_model(store)
        self.last = self._served(self.desk)

    def _score(self, desk: DeskModel, claims: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if desk.model.linking is None:
            return score_records(desk.model, claims, desk.rules)
        with self._store.reading() as connection:
            return score_unstored(connection, desk, claims)

    def _served(self, desk: DeskModel) -> Served:
        model, rules = desk.model, desk.rules
        return Served(
            desk.sha256,
            [
                name
                for name in desk.names
                if name not in desk.layout.ids or name in model.needed_names
            ],
            partial(self._score, desk),
            describe(model, self._limits, rules),
            request_schema(model, self._limits, rules),
        )

    def refreshed(self) -> DeskModel:
        """Ask the store for its model."""
        if (desk := current_model(self._store)) is not self.desk:
            self.desk, self.last = desk, self._served(desk)
        return desk

    async def current(self) -> Served:
        with suppress(StoreUnavailable):
            await run_sync(self.refreshed)
        return self.last
