"""What a terminal does with bytes, keys and clicks. Nothing here imports Qt."""
