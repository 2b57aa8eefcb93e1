"""Replay GPS trajectories week by week."""
