"""The HTTP server: one table of routes, with their access, limits and errors."""
