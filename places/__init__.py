"""Places: their catalogue, their index, and recognising one in a photo."""
