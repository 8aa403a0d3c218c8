"""Reading, searching, exporting, verifying and erasing what `workflow.audit` writes."""
