"""Arrays in, arrays out: the backbone, pooling, local features and verification. Images are BGR, 8 bits."""
