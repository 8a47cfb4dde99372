"""The commands. Each module adds its own to the parser, and imports little until one runs."""
