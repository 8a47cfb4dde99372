"""Widgets that pages share, the trainer and access control."""
