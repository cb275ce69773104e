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

    def training_costs(self) -> list[str]:
        """Name the close calls, if it charges for them and there can be any."""
        is_charged = "close_calls" in self.MEASURES and self.plant.options.margin
        return ["close calls"] if is_charged else []
