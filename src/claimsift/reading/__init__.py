"""Read files, frames and databases as typed claims, and join other tables to them."""
