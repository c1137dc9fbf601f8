"""The script for a publisher's own pages, and what it needs to find their sentences."""
