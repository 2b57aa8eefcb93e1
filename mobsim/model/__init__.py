"""What every part speaks of: table schemas, week frames, weeks and geodesy."""
