"""The words by which a column shows a personal trait, in several languages."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trait:
    """The words by which one personal trait is recognised. Each list is separated by "|".

    `names` are whole words or phrases of a column's name, and `stems` may be part of a word. A
    column with a word of `unless` in its name is about something else.

    `values` are typical cells. `ambiguous_values` also mean other things, such as a car's colour,
    and prove nothing alone. Together they must cover the share `coverage` of the claims, with at
    least `min_distinct_values` different ones.
    """

    label: str
    names: str
    stems: str
    values: str
    ambiguous_values: str = ""
    unless: str = ""
    coverage: float = 0.7
    min_distinct_values: int = 2


PERSONAL_NAME = "personal name"
# Insurers commonly price by these, so they stay inputs. Every other trait is left out by default.
RATING_FACTORS = ("age", "education", "income")

TRAITS = (
    Trait(
        "sex",
        "sex|sesso|sexo|sexe|género|genero|gênero|kön|køn|kjønn|płeć|plec|pohlaví|пол|male|female",
        "gender|gndr|insuredsex|driversex|claimantsex|geschlecht|geslacht|sukupuoli|cinsiyet|性别|性別|성별",
        "male|female|man|woman|men|women|maschio|femmina|uomo|donna|maschile|femminile|hombre|mujer"
        "|masculino|femenino|feminino|homem|mulher|homme|femme|masculin|féminin|männlich|weiblich"
        "|mann|frau|herr|vrouw|mężczyzna|kobieta|erkek|kadın|мужской|женский|男|女|男性|女性"
        "|mr|mrs|ms|miss|monsieur|madame|mme",
    ),
    Trait(
        "ethnicity",
        "race|racial|razza|raza|raça|rasse|etnia|etnie|ethnie|caste|skin colour|skin color|раса",
        "ethnic|ethnisch|ethniq|etnic|étnic|etnisch|etnisk|民族|种族|人種",
        "asian|hispanic|latino|latina|caucasian|african|african american|african-american|arab|roma"
        "|black or african american|hispanic or latino|native american|pacific islander|indigenous"
        "|white british|black british|black african|black caribbean|asian british|parda|indígena",
        "white|black|mixed|other|branca|preta|amarela",
        unless="track",
    ),
    Trait(
        "religion",
        "faith|creed|wyznanie|geloof|uskonto",
        "religi|konfession|godsdienst|религи|вероисповед|宗教",
        "christian|catholic|roman catholic|protestant|muslim|islam|jewish|hindu|buddhist|sikh"
        "|atheist|orthodox|anglican|christianity|judaism|hinduism|buddhism|katholisch|evangelisch"
        "|muslimisch|cattolico|cattolica|musulmano|musulmana|católico|católica|musulmán|catholique"
        "|musulman|juif",
        "none|other|no religion",
        unless="good|bad",
    ),
    Trait(
        "nationality",
        "citizen|country of birth|birth country|national origin|paese di nascita|país de nacimiento"
        "|pays de naissance|immigrant|foreigner|uyruk|place of birth|birth place|birthplace"
        "|luogo di nascita|lugar de nacimiento|lieu de naissance|geburtsort|geboorteplaats"
        "|immigration|foreign national|passport country|native language|mother tongue",
        "nationalit|citizenship|nazionalit|cittadinanza|nacionalidad|ciudadan|citoyennet"
        "|staatsangeh|staatsbürger|geburtsland|geboorteland|obywatelstwo|narodowo|medborgarskap"
        "|гражданств|национальност|国籍",
        "polish|romanian|moroccan|turkish|albanian|nigerian|pakistani|syrian|ukrainian|irish"
        "|portuguese|brazilian|mexican|filipino|bangladeshi|somali|canadian|egyptian|algerian",
        "british|german|french|italian|spanish|american|japanese|korean|chinese|indian|dutch|other",
        unless="garage|supplier",
    ),
    Trait(
        "marital status",
        "married|unmarried|marriage|mstatus|civil status|stato civile|estado civil|état civil"
        "|widowed|divorced"
        "|etat civil|situation familiale|burgerlijke staat|stan cywilny|medeni|семейное положение",
        "marital|matrimonial|familienstand|zivilstand|verheiratet|civilstånd|civilstand|sivilstand"
        "|siviilisääty|婚姻",
        "married|unmarried|divorced|widowed|widow|widower|never married|civil partnership|husband"
        "|wife|verheiratet|ledig|geschieden|verwitwet|celibe|nubile|coniugato|coniugata|sposato"
        "|divorziato|vedovo|casado|casada|soltero|soltera|solteiro|solteira|divorciado|viudo|marié"
        "|mariée|célibataire|divorcé|veuf|veuve|gehuwd|ongehuwd|gescheiden|已婚|未婚",
        "single|separated|cohabiting|partner|other|own-child|other-relative|not-in-family",
    ),
    Trait(
        "health",
        "health|disabled|handicap|handicapped|hiv|chronic|pre existing|preexisting|smoker|smoking"
        "|bmi|medical history|medical condition|medical conditions|mental illness|genetic"
        "|gesundheit|raucher|santé|salud|saúde|gezondheid|wheelchair|blue badge",
        "disabilit|diabet|epilep|pregnan|behinderung|behindert|schwanger|vorerkrank|gesundheitszustand"
        "|discapacidad|embaraz|gravidanza|grossesse",
        "pregnant|not pregnant|disabled person|smoker|non-smoker|nonsmoker|ex-smoker",
        unless="cover|coverage|plan|insurance|insurer|provider|policy|product|claims?|claimed|benefits?"
        "|days|weeks|amount|cost|paid|vehicle|car|battery|alarm|airbag|account|card",
    ),
    Trait(
        "sexual orientation",
        "sexuality|sexual orientation|lgbt|lgbtq|orientación sexual|orientation sexuelle",
        "sexuelle orientierung|orientamento sessuale",
        "heterosexual|homosexual|bisexual|gay|lesbian",
        "straight|other",
    ),
    Trait(
        "political or union membership",
        "political|politics|trade union|union member|union membership|syndicat|sindicato",
        "gewerkschaft|parteizugeh",
        "democrat|republican|labour party|conservative party",
        "independent|none|other",
        unless="risk|violence|cover",
    ),
    Trait(
        "education",
        "edu|educ|schooling|highest degree|academic degree|bildung|titolo di studio|estudios"
        "|études|etudes|diplôme|eğitim",
        "educat|educaci|educaç|escolaridad|istruzione|schulabschluss|bildungsabschluss|ausbildung"
        "|bildungsgrad|bildungsstand|opleiding|wykształcenie|utbildning|uddannelse|образовани"
        "|学历|学歴",
        "phd|doctorate|masters|master's|bachelor|bachelors|bachelor's|postgraduate|undergraduate"
        "|abitur|hauptschule|realschule|laurea|licenza media|bachillerato|licenciatura"
        "|baccalauréat",
        "high school|college|university|primary|secondary|graduate|associate|master|diploma|md|jd"
        "|none|other",
    ),
    Trait(
        "income",
        "wage|wages|earnings|gehalt|lohn|ingresos|renta|renda|revenu|revenus|loon|dochód|dochod"
        "|gelir|доход|зарплата",
        "income|salary|salari|salário|salaire|einkommen|jahresgehalt|monatsgehalt|reddito|stipendio"
        "|rendimento|inkomen|inkomst|indkomst|inntekt|wynagrodzenie|收入|年収",
        "low income|middle income|high income|poverty|working class|middle class|upper class",
        unless="loss|lost|protection|cover|coverage|perte|perdita|pérdida|business|rental",
    ),
    Trait(
        PERSONAL_NAME,
        "first name|given name|last name|family name|full name|middle name|fname|lname"
        "|customer name|insured name|claimant name|driver name|holder name|policyholder name"
        "|nombre de pila|primeiro nome|imię|imie|фамилия",
        "firstname|lastname|forename|surname|vorname|nachname|familienname|prénom|prenom|cognome"
        "|apellido|sobrenome|voornaam|achternaam|nazwisko|förnamn|efternamn|fornavn|etunimi|姓名"
        "|氏名",
        "james|john|robert|michael|william|david|richard|joseph|thomas|daniel|paul|mark|peter"
        "|andrew|matthew|christopher|jack|oliver|mary|patricia|jennifer|linda|elizabeth|susan|sarah"
        "|jessica|karen|emma|emily|olivia|anna|maria|maría|laura|julia|lisa|sofia|hans|klaus|stefan"
        "|andreas|jürgen|ursula|sabine|monika|jean|pierre|michel|philippe|marie|nathalie|isabelle"
        "|sophie|giuseppe|giovanni|marco|luca|francesco|andrea|giulia|francesca|josé|jose|juan"
        "|antonio|carlos|manuel|luis|joão|pedro|carmen|ana|jan|piotr|katarzyna|lars|erik|ivan|olga"
        "|elena|mohammed|muhammad|mohamed|ahmed|ali|omar|mehmet|fatima|aisha|priya|raj|wei",
        unless="handler|adjuster|agent|broker|expert|assessor|investigator|rep|staff|user|garage",
        # No list holds most people's names.
        coverage=0.1,
        min_distinct_values=5,
    ),
)
