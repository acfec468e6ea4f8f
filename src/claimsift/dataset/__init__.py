"""Claims made ready to learn from: roles, outcomes and audit weights."""
