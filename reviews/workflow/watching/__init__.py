"""Keeping the table of pauses in step with the checkpointer."""
