"""The class-profile classifier: the estimator, and how its profiles are learnt."""
