"""Payloads as HTML. These are pure functions, and all that they return is escaped."""
