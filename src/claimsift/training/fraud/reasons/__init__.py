"""What a fraud model learns in training in order to give reasons for its scores."""
