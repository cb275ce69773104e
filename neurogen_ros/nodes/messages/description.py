"""A robot's ``robot_description``: URDF, made from its profile."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from neurogen_ros.formats.profile import Profile
from neurogen_ros.nodes.messages.frames import WHEELS, Transform, fixed_frames

_QUARTER_TURN = "1.5707963"  # rad
_BODY_GREY, _PART_GREY = 0.6, 0.15


def robot_description(profile: Profile) -> str:
    """Return a body, two wheels and a link for each sensor. It gives no masses."""
    robot, height = Element("robot", name=profile.model), body_height(profile)
    body = SubElement(robot, "link", name="base_link")
    _add_cylinder(body, profile.radius, height, _BODY_GREY, xyz=f"0 0 {height / 2:g}")
    for frame in fixed_frames(profile):
        link = SubElement(robot, "link", name=frame.child)
        _add_joint(robot, frame)
        if frame.child in WHEELS:
            radius = profile.wheel_radius
            _add_cylinder(link, radius, radius / 2, _PART_GREY, rpy=f"{_QUARTER_TURN} 0 0")
    indent(robot)
    return tostring(robot, encoding="unicode")


def body_height(profile: Profile) -> float:
    """Return the metres that viewers give it, in a Khepera's proportions: a profile is flat."""
    return round(0.55 * profile.diameter, 3)


def _add_joint(robot: Element, frame: Transform) -> None:
    """Name it after its link, which is a wheel's name in ``joint_states``."""
    turns, (x, y, heading) = frame.child in WHEELS, frame.pose
    joint = SubElement(robot, "joint", name=frame.child, type="continuous" if turns else "fixed")
    SubElement(joint, "parent", link=frame.parent)
    SubElement(joint, "child", link=frame.child)
    SubElement(joint, "origin", xyz=f"{x:.6f} {y:.6f} {frame.height:.6f}", rpy=f"0 0 {heading:.6f}")
    if turns:
        SubElement(joint, "axis", xyz="0 1 0")


def _add_cylinder(link: Element, radius: float, length: float, grey: float, **origin: str) -> None:
    for role in "collision", "visual":
        shape = SubElement(link, role)
        SubElement(shape, "origin", origin)
        size = {"radius": f"{radius:g}", "length": f"{length:g}"}
        SubElement(SubElement(shape, "geometry"), "cylinder", size)
    material = SubElement(shape, "material", name=f"grey{grey:g}")
    SubElement(material, "color", rgba=f"{grey} {grey} {grey} 1")
