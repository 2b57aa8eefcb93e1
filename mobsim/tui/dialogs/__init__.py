"""Small screens over the replay. Esc closes each of them."""
