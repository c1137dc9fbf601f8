"""The rest of Hou et al. (2017) and Sil et al. (2011), for `evaluate --papers` to compare.

docs/appendix/papers.md names every departure from them.
"""
