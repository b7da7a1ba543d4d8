"""Plans and subscriptions. It sets a workspace's limits."""
