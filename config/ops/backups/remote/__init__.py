"""Backups that leave the machine. restic encrypts and stores them."""
