"""The app.

`session` sends a `Request`, `loading` computes its `Replay` off the UI thread, and `player` holds the `Scene` shown.
`panels` draw that scene and `commands` change it, both through the `host`. `screen` and `app` put it all together.
"""
