"""The routes for the files and matches of claims, and the thread that checks new files."""
