"""One file for each thing on screen. To add one, subclass `Panel` or `ListPanel` and name it in `views.py`."""
