from memories.search import graphs, words


def arrange() -> None:
    """After all of a workspace's rows have come to a region, or have left it."""
    words.file_postings()
    graphs.tend(wait=True)
