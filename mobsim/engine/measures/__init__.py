"""Step 2: from the diary to places, trips, completeness and features."""
