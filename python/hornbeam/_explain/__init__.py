"""What a fitted model's features are worth."""
