"""The second reader: a language model, whose answers are posted as corrections."""
