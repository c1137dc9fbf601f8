"""The brief: what readers say of one article, or of all in a span of days."""
