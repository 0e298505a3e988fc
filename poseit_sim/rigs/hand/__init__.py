"""The Shadow hand: its grasps, the finger motion that turns an object, and what its sensors see."""
