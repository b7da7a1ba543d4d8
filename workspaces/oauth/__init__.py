"""OAuth for agents: a person approves one in the browser, and it gets tokens for /mcp in place of a key."""
