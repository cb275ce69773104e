"""What the Khepera's tasks share."""

from neurogen_ros.plants.khepera.body import count_contact
from neurogen_ros.plants.khepera.plant import Khepera
from neurogen_ros.tasks.base import Task

__all__ = ["DRIVING_MEASURES", "DrivingTask", "count_contact"]

DRIVING_MEASURES = Khepera.MEASURES


class DrivingTask(Task[Khepera]):
    """A task for the Khepera. Its measures begin with DRIVING_MEASURES."""

    PLANT = Khepera

    @property
    def khepera(self) -> Khepera:
        """The plant."""
        return self.plant
