"""Starts and supervises Teamlore's processes.

The supervisor lives as long as the server does, so it leaves Django and the installer to its children.
"""
