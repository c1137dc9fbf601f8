"""The worker, which aligns the comment stream."""
