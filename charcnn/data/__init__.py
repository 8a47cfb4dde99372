"""Data sets: the catalogue, users' files, splits and the audit."""
