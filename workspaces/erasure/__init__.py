"""Erasing a person: from the control plane at once, and from each region by a task that can be redone."""
