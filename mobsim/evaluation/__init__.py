"""Scores against the truth, suites of scenarios, and their reports."""
