"""The models: how they reach this machine, and how they turn text into numbers."""
