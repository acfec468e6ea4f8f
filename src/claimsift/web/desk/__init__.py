"""The desk over HTTP: its API, its pages and signing in. Case logic and SQL are in `desk`."""
