import pytest

from claimsift.reading.columns.kinds import infer_columns

FEW = [str(number) for number in range(1, 7)] * 10
MANY = [str(number) for number in range(100, 160)] * 5


@pytest.fixture
def kinds_of(text_table):
    def find(names, cells):
        columns = infer_columns(text_table(**dict.fromkeys(names.split(), cells))).columns
        return {name: column.kind for name, column in columns.items()}

    return find


@pytest.mark.parametrize("cells", [FEW, MANY])
def test_whole_numbers_under_the_name_of_a_code_are_categories(kinds_of, cells):
    names = "cause_cd tariff_key mcc dept region LossCauseCode DEPTNO cause_of_loss income_type "
    names += "branch sales_channel zipcode insured_zip rating_territory"
    assert kinds_of(names, cells) == dict.fromkeys(names.split(), "category")


def test_the_marker_of_a_code_may_come_first(kinds_of):
    names = "id_cliente cod_causa code_postal zip_prefix diagnosis_code_primary"
    assert kinds_of(names, MANY) == dict.fromkeys(names.split(), "category")


@pytest.mark.parametrize("cells", [FEW, MANY])
def test_a_measure_of_codes_is_a_quantity(kinds_of, cells):
    names = "id_count zip_density zip_crime code_violations claims_per_zip region_population "
    names += "mean_income_region n_diagnosis_code claims_same_postcode months_as_customer key_value"
    assert kinds_of(names, cells) == dict.fromkeys(names.split(), "number")
