"""The people and businesses that stored claims name, and what investigators decide about them."""
