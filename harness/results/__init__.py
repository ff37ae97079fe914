"""Stored runs, as users hold them: leaderboards and their models."""
