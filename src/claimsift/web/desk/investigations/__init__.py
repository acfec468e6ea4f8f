"""The pages, the JSON routes and the exported document of investigations."""
