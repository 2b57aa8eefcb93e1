"""The inspector: a day, a trip or a fix, with the reasons for what the diary says of it."""
