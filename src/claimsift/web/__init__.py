"""The HTTP server: the scoring API, the scoring page, and the desk in the subpackage `desk`."""
