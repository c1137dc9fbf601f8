"""The commands, and their output to the terminal."""
