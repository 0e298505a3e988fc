"""What is particular to the in-hand-pose task. Each frame is an example, and each object is a fold."""
