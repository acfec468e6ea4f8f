"""Made-up names and addresses, and the ways in which a claims system misspells them."""

import re
from datetime import date
from random import Random

# A short form follows the slash.
_GIVEN_NAMES = {
    "Male": "John/Jack David/Dave James/Jim Michael/Mike Robert/Bob William/Bill Thomas/Tom Paul "
    "Andrew/Andy Peter/Pete Richard/Rick Mark Daniel/Dan Stephen/Steve Christopher/Chris Mohammed "
    "Matthew/Matt Anthony/Tony Joseph/Joe Ian Edward/Ted Benjamin/Ben Simon Nicholas/Nick George "
    "Samuel/Sam Kevin Adam Timothy/Tim Patrick/Pat Oliver Harry Luke Imran Piotr Ravi Owen Kwame",
    "Female": "Sarah Susan/Sue Elizabeth/Liz Margaret/Maggie Emma Mary Laura Jennifer/Jenny Helen "
    "Rebecca/Becky Claire Katherine/Kate Patricia/Pat Karen Victoria/Vicky Hannah Deborah/Debbie "
    "Amanda/Mandy Rachel Jessica/Jess Sophie Christine/Chris Lucy Samantha/Sam Charlotte Olivia "
    "Barbara/Barb Joanne Nicola Pamela/Pam Aisha Priya Agnieszka Fatima Grace Megan Chloe Zoe",
}
_COMMON_SURNAMES = (
    "Smith Jones Taylor Brown Williams Wilson Johnson Davies Patel Robinson Wright Thompson Evans "
    "Walker White Roberts Green Hall Khan Clarke Jackson Wood Harris Edwards Turner Singh O'Brien"
)
# A beginning and an ending together make a rarer surname, or the name of a street or a garage.
_BEGINNINGS = (
    "Ash Black Brad Brook Carl Chad Craw Dal Dun East Fair Farn Gold Had Hart Hazel Hol Kings Kirk "
    "Lang Lock Mar Mel Mid Nor Oak Pem Pres Rad Red Rush Shel Stan Sut Thorn Wake Went Whit Win"
)
_ENDINGS = (
    "ley ton ford field worth wood well by combe dale more bury ham wick stone ridge croft shaw "
    "gate brook"
)
_STREET_TYPES = {
    "Road": "Rd",
    "Street": "St",
    "Lane": "Ln",
    "Avenue": "Ave",
    "Drive": "Dr",
    "Close": "Cl",
    "Crescent": "Cres",
    "Place": "Pl",
}
_TRADES = ("Motors", "Autos", "Garage", "Bodyshop", "Accident Repair", "Coachworks")
_LEGAL_FORMS = (" Ltd", " Ltd", " Limited", " Ltd.", "")
_LETTERS = "ABDEFGHJLNPRSTUWXYZ"


def _place_name(random: Random) -> str:
    """Draw a name such as "Ashford"."""
    return random.choice(_BEGINNINGS.split()) + random.choice(_ENDINGS.split())


def _common_first(names: str, random: Random) -> str:
    """Draw one of the words in `names`. The earlier ones are the more common."""
    words = names.split()
    return words[int(len(words) * random.random() ** 1.7)]


def draw_given_name(sex: str, random: Random) -> str:
    """Draw a given name, with its short form after a slash if it has one."""
    return _common_first(_GIVEN_NAMES[sex], random)


def draw_surname(random: Random) -> str:
    """Draw a surname. One in four is a common one, so that there are namesakes."""
    return (
        _common_first(_COMMON_SURNAMES, random) if random.random() < 0.25 else _place_name(random)
    )


def draw_address(random: Random) -> tuple[str, str]:
    """Draw a street address and its postcode, which the neighbours share."""
    street = f"{_place_name(random)} {random.choice(list(_STREET_TYPES))}"
    of_street = Random(street)
    letters = "".join(of_street.choices(_LETTERS, k=4))
    postcode = f"{letters[:2]}{of_street.randint(1, 20)} {of_street.randint(1, 9)}{letters[2:]}"
    return f"{random.randint(1, 150)} {street}", postcode


def draw_garage_names(count: int, random: Random) -> list[str]:
    """Draw different names for garages, without a legal form. Some differ only in their trade."""
    names: dict[str, None] = {}
    while len(names) < count:
        names[f"{_place_name(random)} {random.choice(_TRADES)}"] = None
    return list(names)


def _mistype(text: str, chance: float, random: Random) -> str:
    """With this chance, drop, double or swap a letter that does not begin a word."""
    if random.random() >= chance:
        return text
    place = random.choice([pair.start() for pair in re.finditer("(?=[a-z]{2})", text)])
    first, second = text[place], text[place + 1]
    typed = random.choice((second, first + first + second, second + first))
    return text[:place] + typed + text[place + 2 :]


def spell_name(given_name: str, surname: str, variation: float, random: Random) -> str:
    """Write a person's name. `variation` is the chance of a short form or an initial.

    A typing error, and the surname written first, are each half as likely.

    >>> spell_name("Robert/Bob", "Ashford", 0, Random(0))
    'Robert Ashford'
    """
    given, _, short = given_name.partition("/")
    if random.random() < variation:
        given = random.choice((short or given, short or given, f"{given[0]}."))
    is_reversed = random.random() < variation / 2
    name = f"{surname}, {given}" if is_reversed else f"{given} {surname}"
    return _mistype(name, variation / 2, random)


def spell_birth_date(born: date, variation: float, random: Random) -> str:
    """Write a birth date. With a third of the chance `variation`, its day or its year is wrong."""
    year, day = born.year, born.day
    if random.random() < variation / 3 and day <= 28:
        year, day = random.choice(((year + 1, day), (year - 1, day), (year, day % 28 + 1)))
    return f"{year}-{born.month:02}-{day:02}"


def spell_address(address: str, variation: float, random: Random) -> str:
    """Write an address. `variation` is the chance of an abbreviation, and twice that of a typo."""
    start, _, street_type = address.rpartition(" ")
    if random.random() < variation:
        street_type = _STREET_TYPES[street_type]
    return f"{_mistype(start, variation / 2, random)} {street_type}"


def spell_garage(name: str, random: Random) -> str:
    """Write a garage's name with any legal form, at times in capitals or with a typing error."""
    written = _mistype(name, 0.02, random) + random.choice(_LEGAL_FORMS)
    return written.upper() if random.random() < 0.15 else written
