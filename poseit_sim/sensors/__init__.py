"""The GelSight, the cameras and the wrench sensor."""
