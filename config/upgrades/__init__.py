"""Keeps the code and the databases at one version; docs/backups.md explains it."""
