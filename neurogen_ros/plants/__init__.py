"""What is controlled. A new plant is one module, and one line here."""

from neurogen_ros.plants import cartpole
from neurogen_ros.plants.base import Plant
from neurogen_ros.plants.khepera import plant

PLANTS: dict[str, type[Plant]] = {
    "khepera": plant.Khepera,
    "cartpole": cartpole.CartPole,
    "double_pole": cartpole.CartWithTwoPoles,
}
