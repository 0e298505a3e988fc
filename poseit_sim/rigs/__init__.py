"""Robot, object and sensors together."""
