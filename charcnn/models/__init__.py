"""One file per architecture, and the table of presets."""
