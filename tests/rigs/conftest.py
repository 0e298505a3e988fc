import numpy as np
import pytest
import trimesh

from poseit_sim.frames import transform
from poseit_sim.mesh import Mesh
from poseit_sim.objects import Grasp, GraspObject
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.elastic_layer import ElasticLayer

SHAPES = {
    "flat": lambda: trimesh.creation.box((0.04, 0.12, 0.06)),
    "round": lambda: trimesh.creation.icosphere(5, 0.03),
    "thin": lambda: trimesh.creation.box((0.002, 0.12, 0.06)),
}


@pytest.fixture(scope="session")
def make_trial():
    """A smooth shape held at its middle, with its centre of mass `offset` metres along the tool's y."""
    solids = {name: build() for name, build in SHAPES.items()}
    meshes = {
        name: Mesh(
            solid.vertices.astype(np.float32),
            solid.faces.astype(np.int32),
            np.full((len(solid.vertices), 3), 128, np.uint8),
        )
        for name, solid in solids.items()
    }
    hulls = {name: np.asarray(solid.vertices[:42]) for name, solid in solids.items()}

    def make(shape, force, mass, friction=0.8, offset=0.0):
        solid, hull = solids[shape], hulls[shape]
        obj = GraspObject(
            name=shape,
            mesh=meshes[shape],
            mass=mass,
            centre_of_mass=np.array([0, offset, 0]),
            unit_inertia=solid.moment_inertia / solid.mass,
            material="plastic",
            friction=friction,
            hull=hull,
            convex_pieces=(hull,),
        )
        width = solid.extents[0]
        return Trial(
            obj, Grasp(transform(), width, width + 0.02, np.zeros(3)), force, mass, friction, ElasticLayer()
        )

    return make
