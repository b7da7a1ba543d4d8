"""`lore hook`: from each agent's events to the server's, and back."""
