"""Work that is handed between agents and people."""
