"""What comments say and do: their kinds, their points and their questions."""
