"""Connecting a project: `pausedesk init`, and the checks that it shares with `pausedesk doctor`."""
