"""All of Taichi: the runtime, the rasteriser that the gel and the cameras share, and their shading."""
