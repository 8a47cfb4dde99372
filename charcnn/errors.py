"""The one error that users are meant to read."""


class UserError(ValueError):
    """A mistake that the user can fix. Its message is one sentence that says how."""
