"""See how a network reads text one character at a time."""
