"""What is controlled: the Khepera and the cart-pole.

A plant's block is a named tuple with ``state``, ``observation`` and ``command`` rows, and three
kernels: ``place`` a start in a lane, ``sense`` and ``move``.
"""

from neurogen_ros.network.wiring import Ports
from neurogen_ros.plants import cartpole
from neurogen_ros.plants.khepera import body
from neurogen_ros.settings.schema import Experiment


def ports_of(experiment: Experiment) -> Ports:
    """Return what an experiment's plant offers to networks."""
    if experiment.on_khepera:
        return body.ports(experiment.khepera)
    return cartpole.ports(2 if experiment.task == "double_pole" else 1)
