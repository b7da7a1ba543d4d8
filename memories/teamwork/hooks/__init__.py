"""What the server does with the events of an agent's hooks."""
