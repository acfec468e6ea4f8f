"""Tell whether a column describes a person, or else an animal or a thing.

The traits are personal ones, such as sex or nationality, which a pet or a ship may have too.
"""

import re

from claimsift.dataset.checks.traits import TRAITS
from claimsift.reading.parsing.name_words import name_words

_NOT_A_PERSON = (
    r"pets?|animals?|dogs?|pupp(?:y|ies)|kittens?|horses?|livestock|cattle|cows?|herd|haustier|hund"
    r"|katze|pferd|chien|perro|mascota|animale|veh|vehicles?|cars?|auto|trucks?|trailer|motorcycle"
    r"|boat|vessel|ship|aircraft|plate|fahrzeug|kfz|véhicule|vehicule|veicolo|vehículo|vehiculo"
    r"|voertuig|cargo|goods|product|device|machine|building|company|firm|manufacturer|bank|airline"
)
# These name a person wherever they stand, as in "driver_of_vehicle" or "sexe_conducteur_auto".
_PERSON_IN_CHARGE = (
    r"owner|driver|drv|keeper|rider|passenger|occupant|director|halter|fahrer|conduct|conduc"
    r"|propri|bestuurder|eigenaar"
)
_ATTRIBUTES = (
    r"of|code|cd|type|status|flag|origin|country|registration|make|breed|colou?r|age|dob|date"
)
_TRAIT_WORDS = {word for trait in TRAITS for word in name_words(trait.names)}
_TRAIT_STEMS = "|".join(trait.stems for trait in TRAITS)
# The phrases of the traits also hold words for people, as "customer name" does.
_PERSON = r"customer|insured|claimant|holder|policyholder|member|user"


def _is_attribute_word(word: str) -> bool:
    """Return whether a word names an attribute, such as "sex" or "breed", and not a person."""
    if re.match(_PERSON, word):
        return False
    return bool(
        word in _TRAIT_WORDS or re.search(_TRAIT_STEMS, word) or re.fullmatch(_ATTRIBUTES, word)
    )


def describes_non_person(name: str) -> bool:
    """Test for a name such as `pet_sex` or `nationality_of_vehicle`.

    An unknown word after the thing may name a person, as in `car_renter_sex`, so it counts as one.
    """
    parts = name_words(name)
    # At the end of a name, "cat" is short for category.
    positions = [
        position
        for position, word in enumerate(parts)
        if re.fullmatch(_NOT_A_PERSON, word) or (word == "cat" and position == 0)
    ]
    if not positions or re.search(_PERSON_IN_CHARGE, " ".join(parts)):
        return False
    if after := parts[positions[-1] + 1 :]:
        return all(_is_attribute_word(word) for word in after)
    return not any(re.match(_PERSON, word) for word in parts)
