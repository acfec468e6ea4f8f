"""Match a file of people with Splink, set up as its own guide sets it up for such data.

benchmarks/parties.py runs this in Splink's environment, as `splink_run.py PEOPLE.csv OUT.csv`.
"""

import sys

MATCH_PROBABILITY = 0.9


def main(path: str, out: str) -> None:
    import pandas as pd
    import splink.comparison_library as library
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    people = pd.read_csv(path, dtype=str).drop(columns="person")
    people["unique_id"] = range(len(people))
    comparisons = [
        library.ForenameSurnameComparison("given_name", "surname"),
        library.DamerauLevenshteinAtThresholds("birth_date", [1, 2]),
        library.DamerauLevenshteinAtThresholds("postcode", [1, 2]),
        library.ExactMatch("town").configure(term_frequency_adjustments=True),
    ]
    blocks = [
        block_on("given_name", "surname", "town"),
        block_on("surname", "birth_date"),
        block_on("given_name", "birth_date"),
        block_on("postcode", "given_name"),
        block_on("postcode", "surname"),
        block_on("postcode", "birth_date"),
    ]
    if "address" in people:
        comparisons.append(library.JaroWinklerAtThresholds("address", [0.95, 0.88]))
        blocks.append(block_on("address"))
    if len(people) <= 100_000:
        # These loose rules find more, but give too many pairs in a large file.
        blocks += [block_on("given_name", "surname"), block_on("birth_date"), block_on("postcode")]
    settings = SettingsCreator(
        link_type="dedupe_only",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=blocks,
    )
    linker = Linker(DuckDBAPI().register(people), settings)
    training = linker.training
    training.estimate_probability_two_random_records_match(
        [block_on("given_name", "surname", "birth_date"), block_on("postcode", "birth_date")],
        recall=0.7,
    )
    training.estimate_u_using_random_sampling(max_pairs=2e6, seed=0)
    for rule in (block_on("given_name", "surname", "town"), block_on("birth_date", "postcode")):
        training.estimate_parameters_using_expectation_maximisation(rule)
    pairs = linker.inference.predict(threshold_match_probability=0.5)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, MATCH_PROBABILITY)
    found = clusters.as_pandas_dataframe().sort_values("unique_id")
    found.rename(columns={"cluster_id": "party_id"}).to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
