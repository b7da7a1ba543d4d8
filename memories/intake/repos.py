"""The rule lives in the client, which cannot import the server, so that both name a repository alike."""

from memories.client.repos import repo_name

__all__ = ["repo_name"]
