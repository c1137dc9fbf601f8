"""Reading comment systems and web pages over HTTP, for `newsalign sync`."""
