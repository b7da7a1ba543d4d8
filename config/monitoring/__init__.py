"""Logs and metrics. Neither holds anything that people wrote, searched for or signed in with."""
