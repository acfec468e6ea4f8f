"""Find the dates by which a table is joined as of each claim."""
