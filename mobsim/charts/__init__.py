"""What each chart shows, and the words for it. The app and the HTML pages draw the same data."""
