"""Dividing text into paragraphs and sentences."""
