"""What a fit produces. Storage, exchange, explanations and pictures are functions of it."""
