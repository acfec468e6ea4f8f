"""Made-up parties and descriptions for synthetic claims, with households and fraud rings.

A claim's parties are its policyholder, account, phone and address. A ring is a group of fraudsters
who share some of them.
"""

from dataclasses import dataclass

import numpy as np

from claimsift.demo.synthetic import SimulatedClaims, SyntheticClaims

# The number of people for each claim, the chance that a person lives with the one before, and the
# chance that a person uses the household's account, or its phone.
_PEOPLE_FOR_A_CLAIM, _IN_A_HOUSEHOLD, _JOINT = 1.2, 0.25, 0.5
# The ranges of a ring's number of claims and of its life in days, and its share of frauds.
_RING_CLAIMS, _RING_DAYS, _RING_FRAUD = (6, 17), (90, 420), 0.9
# How many of a ring's claims use its accounts, its phones and its addresses.
_SHARED = {"account": 0.7, "phone": 0.55, "address": 0.2}
_PLACEHOLDERS = {
    "account": ("", "unknown", "GB00 0000 0000 0000 0000 00"),
    "phone": ("", "N/A", "00000000000", "0123456789"),
    "address": ("", "Not known"),
}
_STREETS = ("Mill Lane", "High Street", "Station Road", "Park View", "Church Close", "Oak Avenue")
_PLACES = (
    "at a junction",
    "in a car park",
    "on the motorway",
    "outside my home",
    "in slow traffic",
)
_EVENTS = (
    "Another car hit my rear bumper",
    "I reversed into a post",
    "A van clipped my wing mirror",
    "A stone cracked the windscreen",
    "I skidded on ice and hit the kerb",
    "Someone scraped the side of the car",
    "A cyclist swerved and I hit a wall",
)
_REMARKS = ("Nobody was hurt.", "Photos attached.", "We swapped details.", "The car still drives.")
_SUSPICIOUS_REMARKS = (
    "The car in front braked suddenly and all passengers have whiplash.",
    "The other driver drove off and I have lost the receipts.",
    "I need a cash settlement urgently.",
)
# The share of honest claims, of lone frauds and of ring frauds with a suspicious remark.
_SUSPICIOUS_SHARES = (0.04, 0.2, 0.4)


@dataclass(frozen=True)
class RingClaims(SimulatedClaims):
    """Claims in date order. `ring` numbers the rings, and is −1 for other claims.

    `person` numbers the policyholders, and `home` their addresses.
    """

    ring: np.ndarray
    person: np.ndarray
    home: np.ndarray


def _assign_rings(days: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """Return each claim's ring number, or −1, so that about `share` of the claims are in rings.

    `days` are the claims' dates, sorted. A ring is active for some months, which may begin before
    the first claim.
    """
    ring = np.full(len(days), -1)
    mean_life = np.mean(_RING_DAYS)
    count = round(share * len(days) / np.mean(_RING_CLAIMS) * (1 + mean_life / (np.ptp(days) + 1)))
    for number in range(count):
        life = random.integers(*_RING_DAYS)
        start = random.uniform(days[0] - life, days[-1])
        times = start + random.uniform(0, life, random.integers(*_RING_CLAIMS))
        times = times[(times >= days[0]) & (times < days[-1])].astype(int)
        first, last = days.searchsorted(times), days.searchsorted(times, "right")
        ring[random.integers(first, np.maximum(last, first + 1))] = number
    return ring


def _assign_parties(ring: np.ndarray, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Number each claim's policyholder, account, phone and address.

    Members of a household or of a ring share some of these numbers.
    """
    rows, people = len(ring), round(_PEOPLE_FOR_A_CLAIM * len(ring)) + 1
    person = np.where(ring < 0, random.integers(0, people, rows), people + np.arange(rows))
    # A household is some neighbours in the list of people, and takes the number of the first.
    everyone = np.arange(people + rows)
    moves_in = (random.random(len(everyone)) < _IN_A_HOUSEHOLD) & (everyone < people)
    home = np.maximum.accumulate(np.where(moves_in, 0, everyone))
    parties = {"policyholder": person}
    for name, share in _SHARED.items():
        joint = random.random(len(everyone)) < (1 if name == "address" else _JOINT)
        # Each ring has two values of its own, and uses the second one time in four.
        of_ring = len(everyone) + 2 * ring + (random.random(rows) < 0.25)
        shared = (ring >= 0) & (random.random(rows) < share)
        parties[name] = np.where(shared, of_ring, np.where(joint, home, everyone)[person])
    return parties


def spell_value(name: str, number: int, style: int) -> str:
    """Turn a number into a "phone", "account" or "address", typed in `style` 0, 1 or 2."""
    # Scramble the number, so that neighbours do not get similar digits.
    digits = f"{(number * 7_919 + 104_729) % 10**9:09}"
    if name == "phone":
        spaced = f"7{digits[:3]} {digits[3:]}"
        return (f"07{digits}", f"0{spaced}", f"+44 {spaced}")[style]
    if name == "account":
        spaced = f"GB29 DEMO 4015 2{digits[:3]} {digits[3:7]} {digits[7:]}"
        return (spaced.replace(" ", ""), spaced, spaced.lower())[style]
    address = f"{number // len(_STREETS) + 1} {_STREETS[number % len(_STREETS)]}"
    return (address, address.upper(), f"{address.lower()}.")[style]


def _write_descriptions(kind: np.ndarray, random: np.random.Generator) -> list[str]:
    """Describe each accident. `kind` is 0 if honest, 1 for a lone fraud and 2 for a ring's."""
    events, places, plain, suspicious = (
        np.array(choices, object)[random.integers(0, len(choices), len(kind))]
        for choices in (_EVENTS, _PLACES, _REMARKS, _SUSPICIOUS_REMARKS)
    )
    remarks = np.where(
        random.random(len(kind)) < np.take(_SUSPICIOUS_SHARES, kind), suspicious, plain
    )
    minutes = random.integers(6 * 60, 23 * 60, len(kind)).tolist()
    return [
        f"{event} {place} at {minute // 60}:{minute % 60:02}. {remark}"
        for event, place, minute, remark in zip(events, places, minutes, remarks, strict=True)
    ]


def with_rings(
    synthetic: SyntheticClaims, seed: int = 0, *, share: float = 0.02, meaningful: bool = True
) -> RingClaims:
    """Add parties and a description to the claims, and assign this `share` of them to fraud rings.

    A ring's claims look like any others, but for the accounts, phones and addresses that they
    share. Unless `meaningful`, there are no rings and no remark says anything about fraud.
    """
    random, claims = np.random.default_rng([seed, 1]), synthetic.claims
    days = claims["claim_date"].to_numpy().astype("datetime64[D]").astype(int)
    ring = _assign_rings(days, share if meaningful else 0, random)
    ring_fraud = (ring >= 0) & (random.random(len(ring)) < _RING_FRAUD)
    fraud = (claims["fraud"] == "Yes").to_numpy() | ring_fraud

    parties = _assign_parties(ring, random)
    added = {"policyholder": [f"P{number + 1:07}" for number in parties["policyholder"].tolist()]}
    for name, placeholders in _PLACEHOLDERS.items():
        styles = random.integers(0, 3, len(ring)).tolist()
        added[name] = [
            spell_value(name, number, style)
            for number, style in zip(parties[name].tolist(), styles, strict=True)
        ]
        for row in np.flatnonzero(random.random(len(ring)) < 0.04).tolist():
            added[name][row] = placeholders[row % len(placeholders)]
    kind = np.select([ring_fraud, fraud], [2, 1], 0) if meaningful else np.zeros(len(ring), int)
    added["description"] = _write_descriptions(kind, random)
    if "case_status" in claims:
        claims = claims.assign(case_status=claims["case_status"].mask(ring_fraud, "Refused"))
    columns = claims.drop(columns="fraud").assign(**added, fraud=np.where(fraud, "Yes", "No"))
    return RingClaims(columns, ring, parties["policyholder"], parties["address"])
