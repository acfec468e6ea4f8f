"""The desk's API, pages and sign-in. The logic of cases and the SQL are in `claimsift.desk`."""
