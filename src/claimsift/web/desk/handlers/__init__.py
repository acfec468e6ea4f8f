"""The pages and the JSON routes by which claims handlers refer claims."""
