"""What `lore harvest` gives an agent to read."""
