"""What is stored: pictures, classes, tags, edits, masks and the cache."""
