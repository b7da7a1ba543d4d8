"""What agents asked and nobody knew."""
