"""One PyBullet world, the soft-contact law and the arm's trajectories."""
