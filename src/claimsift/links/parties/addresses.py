"""Normalise street addresses and towns. All functions take folded text: lower case, no accents."""

import re

from claimsift.links.parties.names import split_words

# Each word is shortened, since "st" could be lengthened to either "street" or "saint".
_ABBREVIATIONS = {
    word: abbreviation
    for abbreviation, words in {
        "st": "street str saint strasse straat",
        "rd": "road",
        "ave": "avenue av avenida avda",
        "ln": "lane",
        "dr": "drive drv",
        "cl": "close",
        "ct": "court crt",
        "pl": "place platz plaza",
        "cres": "crescent cr",
        "sq": "square",
        "ter": "terrace terr tce",
        "gdns": "gardens",
        "gr": "grove",
        "pk": "park",
        "blvd": "boulevard bd",
        "hwy": "highway",
        "pkwy": "parkway",
        "pde": "parade",
        "cct": "circuit",
        "cir": "circle",
        "wy": "way",
        "mt": "mount",
        "ind": "industrial",
        "est": "estate",
        "apt": "apartment flat unit suite ste",
        "n": "north",
        "s": "south",
        "e": "east",
        "w": "west",
    }.items()
    for word in words.split()
}
# German and Dutch join the word for street to the street's name.
_JOINED_STREET = re.compile(r"(?<=[a-z]{3})(strasse|straat|str)\b")
_NUMBER = re.compile("[0-9]+(?:[a-d](?![a-z]))?")


def normalise_address(text: str) -> str:
    """Return the words of an address or a town, with the usual abbreviations.

    No rule may look across a space, because a large file's words are normalised one by one.

    >>> normalise_address("flat 2, 14 north street")
    'apt 2 14 n st'
    """
    words = split_words(_JOINED_STREET.sub(" st", text))
    return " ".join([_ABBREVIATIONS.get(word, word) for word in words])


def house_numbers(address: str) -> set[str]:
    """Return the numbers of the house and the flat in a normalised address, such as 14 and 2b."""
    return set(_NUMBER.findall(address))
