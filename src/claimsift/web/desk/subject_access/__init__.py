"""The page on which a manager reviews and downloads a subject access export."""
