"""Who may ask the server for what, and whose work it does next."""
