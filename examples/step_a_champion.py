"""Step a champion yourself, as you would with a simulator or a robot of your own."""

import neurogen_ros

controller = neurogen_ros.load("maze").controller()
print("observation:", *controller.ports.observations)

scenes = {
    "open space": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
    "wall ahead": [0, 600, 1023, 1023, 600, 0, 0, 0, 0, 0],
}
for name, observation in scenes.items():
    controller.reset()
    for _ in range(5):  # a recurrent network takes a few steps to settle
        left, right = controller.step(observation)
    print(f"{name}: left {left:.0f}, right {right:.0f}, in units of 8 mm/s")
