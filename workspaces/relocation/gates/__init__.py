"""The one table of a move that lies in the regions. It is an app of its own, since an app has one plane."""
