"""Which repository a name, an address or a checkout means."""
