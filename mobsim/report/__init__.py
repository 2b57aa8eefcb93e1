"""Pages to pass on: each is one HTML file with no scripts, which loads nothing from elsewhere."""
