"""What a trained model does, as numbers."""
