"""Columns that look like a trait on which the law may forbid treating customers differently."""

from dataclasses import dataclass

import numpy as np

from claimsift.codes import Code
from claimsift.columns.column import Column
from claimsift.columns.words import words
from claimsift.findings import Finding
from claimsift.io.names import category_key
from claimsift.wording import setting

SENSITIVE: Code = "sensitive-column"
_MOST_CLAIMS = 0.7


@dataclass(frozen=True)
class _Trait:
    """`names` are whole words or phrases of a column's name, and `stems` may be part of a word.

    `doubtful` values also mean other things, such as a car's colour, and prove nothing alone.
    """

    label: str
    names: str
    stems: str
    values: str
    doubtful: str = ""


_TRAITS = (
    _Trait(
        "sex",
        "sex|sesso|sexo|sexe|género|genero|gênero|kön|køn|kjønn|płeć|plec|pohlaví|пол|male|female",
        "gender|geschlecht|geslacht|sukupuoli|cinsiyet|性别|性別|성별",
        "male|female|man|woman|men|women|maschio|femmina|uomo|donna|maschile|femminile|hombre|mujer"
        "|masculino|femenino|feminino|homem|mulher|homme|femme|masculin|féminin|männlich|weiblich"
        "|mann|frau|herr|vrouw|mężczyzna|kobieta|erkek|kadın|мужской|женский|男|女|男性|女性"
        "|mr|mrs|ms|miss|monsieur|madame|mme",
    ),
    _Trait(
        "ethnicity",
        "race|racial|razza|raza|raça|rasse|etnia|etnie|ethnie|caste|skin colour|skin color|раса",
        "ethnic|ethnisch|ethniq|etnic|étnic|etnisch|etnisk|民族|种族|人種",
        "asian|hispanic|latino|latina|caucasian|african|african american|african-american|arab|roma"
        "|black or african american|hispanic or latino|native american|pacific islander|indigenous"
        "|white british|black british|black african|black caribbean|asian british|parda|indígena",
        "white|black|mixed|other|branca|preta|amarela",
    ),
    _Trait(
        "religion",
        "faith|creed|wyznanie|geloof|uskonto",
        "religi|konfession|godsdienst|религи|вероисповед|宗教",
        "christian|catholic|roman catholic|protestant|muslim|islam|jewish|hindu|buddhist|sikh"
        "|atheist|orthodox|anglican|christianity|judaism|hinduism|buddhism|katholisch|evangelisch"
        "|muslimisch|cattolico|cattolica|musulmano|musulmana|católico|católica|musulmán|catholique"
        "|musulman|juif",
        "none|other|no religion",
    ),
    _Trait(
        "nationality",
        "citizen|country of birth|birth country|national origin|paese di nascita|país de nacimiento"
        "|pays de naissance|immigrant|foreigner|uyruk",
        "nationalit|citizenship|nazionalit|cittadinanza|nacionalidad|ciudadan|citoyennet"
        "|staatsangeh|staatsbürger|geburtsland|geboorteland|obywatelstwo|narodowo|medborgarskap"
        "|гражданств|национальност|国籍",
        "polish|romanian|moroccan|turkish|albanian|nigerian|pakistani|syrian|ukrainian|irish"
        "|portuguese|brazilian|mexican|filipino|bangladeshi|somali|canadian|egyptian|algerian",
        "british|german|french|italian|spanish|american|japanese|korean|chinese|indian|dutch|other",
    ),
)
_INITIALS = ({"m", "f"}, {"m", "w"}, {"м", "ж"})
_UNSTATED = {"u", "x", "d", "o", "unknown", "other", "na", "n/a", "?"}


def _named(trait: _Trait, name: str) -> bool:
    spaced = f" {' '.join(words(name))} "
    whole = any(f" {phrase} " in spaced for phrase in trait.names.split("|"))
    return whole or any(stem in spaced for stem in trait.stems.split("|"))


def _valued(trait: _Trait, column: Column) -> bool:
    if column.kind != "category":
        return False
    keys = [category_key(level) for level in column.levels]
    if trait.label == "sex" and set(keys) - _UNSTATED in _INITIALS:
        return True
    counts = np.bincount(column.values[~column.missing], minlength=len(keys))
    telling = np.isin(keys, [category_key(value) for value in trait.values.split("|")])
    fitting = telling | np.isin(keys, trait.doubtful.split("|"))
    covered = counts[fitting].sum() >= _MOST_CLAIMS * counts.sum()
    return bool(telling.any() and fitting.sum() >= 2 and covered)


def sensitive_column(column: Column) -> Finding | None:
    for trait in _TRAITS:
        named = _named(trait, column.name)
        if named or _valued(trait, column):
            return Finding(
                SENSITIVE,
                "warning",
                column.name,
                f'"{column.name}" is in use, and by its {"name" if named else "values"} it looks '
                f"like the customer's {trait.label}.",
                "Using it may be unlawful. Give it to "
                + setting("protected")
                + " to leave it out and see the "
                "rates by group.",
                {"trait": trait.label},
            )
    return None
