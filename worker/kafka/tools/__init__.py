"""The commands that produce, check, replay and retry records."""
