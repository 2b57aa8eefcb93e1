"""The app.

`loading` computes replays off the UI thread, `session` asks for them, and `player` holds the `Scene` on screen.
`panels` draw that scene and `commands` change it, both through the `host`. `screen` and `app` put it all together.
"""
