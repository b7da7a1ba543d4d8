"""Edits to agents' settings that leave every other byte as it was."""
