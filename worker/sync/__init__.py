"""Keeping a server in step with a comment system, as a client of both."""
