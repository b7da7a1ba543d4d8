"""Usage, sharing, trust and outcomes, in figures."""
