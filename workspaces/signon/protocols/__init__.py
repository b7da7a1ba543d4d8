"""How each kind of provider is asked who someone is. Nothing here decides whether to believe it."""
