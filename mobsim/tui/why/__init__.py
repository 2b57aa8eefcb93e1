"""The view that explains an alarm, or its absence, in pictures."""
