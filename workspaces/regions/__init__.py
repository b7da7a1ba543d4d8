"""Where a workspace's content lives, and what happens when this node cannot reach it."""
