import pytest

from claimsift.dataset.checks.sensitive import sensitive_column
from claimsift.reading.columns.kinds import infer_columns

NAMES = "Anna,John,Maria,Peter,Giulia,Tamsin,Oluwaseun,Bartholomew,Ngozi,Ximena"


@pytest.fixture
def trait_of(text_table):
    def find(name, values):
        column = infer_columns(text_table(**{name: values.split(",") * 20})).columns[name]
        finding = sensitive_column(column)
        return finding and finding.evidence["trait"]

    return find


@pytest.mark.parametrize(
    ("trait", "names"),
    [
        ("age", "Age age_of_driver AgeOfPolicyHolder DRIVERAGE DrivAge agecat age_at_claim"),
        ("age", "Fahreralter Età edad_del_conductor Âge leeftijd DOB BIRTH Geburtsdatum"),
        ("marital status", "marital_status MSTATUS Familienstand stato_civile État_civil"),
        ("education", "high_education_ind InsuredEducationLevel Schulabschluss titolo_di_studio"),
        ("income", "annual_income WeeklyWages Jahreseinkommen reddito salaire"),
        ("personal name", "first_name FirstName Vorname prénom cognome surname"),
        ("nationality", "place_of_birth luogo_di_nascita"),
        ("nationality", "immigration_status foreign_national passport_country native_language"),
        ("sex", "insuredsex drv_gndr pet_owner_sex"),
        ("health", "diabetic has_diabetes wheelchair_user blue_badge_holder"),
        (None, "good_faith race_track_use garage_nationality disability_claimed Essex"),
        (None, "age_of_vehicle veh_age CAR_AGE PolicyAgeCateg claim_age Fahrzeugalter roof_age"),
        (None, "age_of_insured_vehicle driver_licence_age customer_account_age età_veicolo"),
        (None, "garage mileage coverage damage usage percentage ETA_days degree_of_damage"),
        (None, "loss_of_income lost_wages Alkoholgehalt product_name handler_first_name"),
    ],
)
def test_a_trait_is_known_by_name(trait_of, trait, names):
    names = names.split()
    assert {name: trait_of(name, "1,2,3") for name in names} == dict.fromkeys(names, trait)


@pytest.mark.parametrize(
    ("name", "values", "trait"),
    [
        ("status", "Single,Married,Divorced", "marital status"),
        ("v1", "ledig,verheiratet", "marital status"),
        ("v2", "High School,Bachelors,PhD", "education"),
        ("v3", "poverty,middle class,upper class", "income"),
        ("contact", NAMES, "personal name"),
        ("age_on_file", "19,35,52,80", "age"),
        ("age_on_file", "0,2,5,11", None),
        ("building_age", "19,35,52,80", None),
        ("handler", NAMES, None),
        ("vehicles", "Single,Multiple,Other", None),
        ("cover", "Primary,Secondary", None),
        ("model", "Giulia,Mercedes,Octavia,Clio,Megane", None),
    ],
)
def test_a_trait_is_known_by_values(trait_of, name, values, trait):
    assert trait_of(name, values) == trait


@pytest.mark.parametrize(
    ("name", "values", "trait"),
    [
        ("vehicle_nationality", "Polish,Turkish,German", None),
        ("nationality_of_vessel", "1,2,3", None),
        ("insured_pet_sex", "M,F", None),
        ("DogGender", "Male,Female", None),
        ("pet_date_of_birth", "2019-03-01,2021-07-15", None),
        ("horse_health_status", "good,poor", None),
        ("car_renter_sex", "1,2", "sex"),
        ("car_insured_gender", "1,2", "sex"),
        ("nationality_of_driver_of_vehicle", "1,2,3", "nationality"),
        ("sex_cat", "1,2", "sex"),
        ("customer_gender_auto", "1,2", "sex"),
        ("income_tier", "1,2,3", "income"),
    ],
)
def test_only_a_person_has_sensitive_traits(trait_of, name, values, trait):
    assert trait_of(name, values) == trait


@pytest.mark.parametrize(
    ("values", "trait"),
    [
        ("Male,Female,Unknown", "sex"),
        ("Male,Female,Company,Company,Non-binary", "sex"),
        ("M,F,Not stated", "sex"),
        ("m,w,divers,keine Angabe", "sex"),
        ("Married,Divorced,Unknown,Not stated", "marital status"),
        ("A,F,M,S", None),
        ("M,W,Q", None),
        ("MAN,Volvo,Scania", None),
    ],
)
def test_other_values_do_not_hide_a_trait(trait_of, values, trait):
    assert trait_of("v7", values) == trait


def test_a_trait_is_not_said_to_be_the_customers(text_table):
    table = text_table(**{"Witness DOB": ["1984-03-07", "1971-11-23"] * 20})
    finding = sensitive_column(infer_columns(table).columns["Witness DOB"])
    assert finding.message == 'By its name, "Witness DOB" looks like a person\'s age.'
