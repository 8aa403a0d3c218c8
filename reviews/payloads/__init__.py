"""Pure functions over payloads: typed values, digests, diffs, wording, formats and editing."""
