"""The app. `loading` computes replays off the UI thread, `player` holds the position, and `panels` draw it."""
