"""Getting labels right: the loop that asks for them, and the review that doubts them."""
