"""The panels that dock around the picture, one to a module."""
