"""Correcting a diary from the app: what is offered for the thing on screen, and how it is kept."""
