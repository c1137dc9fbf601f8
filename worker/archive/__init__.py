"""Published results, indexed for reading: lists, counts, search and the brief."""
