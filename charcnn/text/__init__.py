"""From typed text to ids, and other things done to text."""
