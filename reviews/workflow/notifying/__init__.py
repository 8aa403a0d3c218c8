"""Mail and webhooks, which follow the audit log."""
