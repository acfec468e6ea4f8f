"""A folder with a cycle's config and exports, and a desk whose model is easy to beat."""

import os
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from claimsift.cycle.run import run_cycle
from claimsift.cycle.settings import read_cycle_settings
from claimsift.desk.storage.store import Store

TRAIN = 'model = "logistic"\njobs = 1\ncapacity = "15%"\n'
BOOK = '[[books]]\nexports = "exports"\ntrain = "train.toml"\n'


def arrivals(claims):
    """The claims as they come in, before anything is known of them."""
    return claims.drop(columns=["fraud", "closed"])


@dataclass
class Nights:
    store: Store
    folder: Path
    location: str

    @property
    def config(self):
        return self.folder / "cycle.toml"

    def configure(self, books=BOOK, train=TRAIN):
        (self.folder / "exports").mkdir(exist_ok=True)
        self.config.write_text(f"store = '{self.location}'\nreports = 'reports'\n{books}")
        (self.folder / "train.toml").write_text(train)
        return self

    def export(self, name, claims, folder="exports", age=3_600):
        """Write a file of claims, or of text, as if that had ended `age` seconds ago."""
        path = self.folder / folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(claims if isinstance(claims, str) else claims.to_csv(index=False))
        os.utime(path, (time.time() - age,) * 2)
        return path

    def wait(self, days):
        later = self.store.now() + timedelta(days)
        self.store.now = lambda: later

    def run(self):
        return run_cycle(self.store, read_cycle_settings(self.config), self.folder)

    def run_book(self):
        """Run a cycle in which no step may fail, and return what it did for the only book."""
        report = self.run()
        assert [item for item in report.attention if item.kind == "failed"] == []
        [done] = report.books
        return done
