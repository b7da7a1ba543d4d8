"""Backing up and restoring; docs/backups.md explains it."""
