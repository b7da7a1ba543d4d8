"""What an agent should know before its first turn in a repository."""
