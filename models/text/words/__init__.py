"""Dividing text into words, and reducing them to stems, in any language."""
