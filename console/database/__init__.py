"""Pausedesk's own database: how to reach it, a Django backend for it, and its schema."""
