"""Who may use the desk: people, passwords, sessions and API tokens."""
