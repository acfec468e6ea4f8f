"""Count requests and claims for Prometheus. No label ever comes from a request's own text.

A notice is a warning or a note on one claim, and its code names its type.
"""

import os
from collections import Counter as Tally
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

# prometheus-client reads this when it is imported, and then keeps its counts in files there.
FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
# The upper edges of the histogram of response times.
_BUCKET_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)


@dataclass(frozen=True)
class _ModelInfo:
    """A collector of the gauge that names the served model.

    It is built for each request, and not stored with the counters, as the model may change.
    """

    checksum: str

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Yield a gauge that is always 1, and whose label is the model's SHA-256."""
        gauge = GaugeMetricFamily("claimsift_model_info", "The model.", labels=["sha256"])
        gauge.add_metric([self.checksum], 1)
        yield gauge


class Metrics:
    """The server's counters. With several workers, they report the sum over all workers."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        common: dict[str, Any] = {"namespace": "claimsift", "registry": self._registry}
        if FOLDER_VARIABLE in os.environ:
            MultiProcessCollector(self._registry)
            common["registry"] = None
        self._requests = Counter("requests", "Requests answered.", ["route", "status"], **common)
        self._seconds = Histogram(
            "request_seconds", "Time to answer.", ["route"], buckets=_BUCKET_SECONDS, **common
        )
        self._scored = Counter("claims_scored", "Claims scored by /v1/score.", **common)
        self._referred = Counter("claims_referred", "Claims referred by /v1/score.", **common)
        self._notices = Counter("notices", "Notices given by /v1/score.", ["code"], **common)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        """Count an answered request, and the time that it took."""
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_claims(self, scored: Sequence[Mapping[str, Any]]) -> None:
        """Count the claims of an answer, their referrals, and their notices by code."""
        self._scored.inc(len(scored))
        self._referred.inc(sum(claim.get("refer", 0) for claim in scored))
        codes = Tally(notice["code"] for claim in scored for notice in claim["notices"])
        for code, count in codes.items():
            self._notices.labels(code).inc(count)

    def text(self, checksum: str) -> bytes:
        """Return all counts, and the checksum of the model that is served now."""
        return generate_latest(self._registry) + generate_latest(_ModelInfo(checksum))
