"""The sample graphs. They are real; their models are scripted, and their effects go to a ledger."""
