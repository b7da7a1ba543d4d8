"""Runs, presence, tickets and the brief."""
