"""The live page, in headless Chromium."""

import asyncio
import re
import socket
from pathlib import Path

import aiohttp
import numpy as np
import psutil
import pytest
from drawing_helpers import charted, elements, in_units, numbers
from helpers import TINY, kept, neurogen, pairs, profile_of, wait_until
from std_srvs.srv import Trigger

import neurogen_ros
from neurogen_ros.drawing.episode import FloorPlan, Stage
from neurogen_ros.view.curve import LiveCurve
from neurogen_ros.view.server import Server
from neurogen_ros.view.shows import PlantShow

PLANT = ".film .picture:first-child svg + svg > g:last-child"
NEURONS = ".film .picture:nth-child(2) svg + svg"


def address_of(program):
    return wait_until(lambda: re.search(r"Live page: (\S+)", program.stderr))[1]


def sees_change(tab, read):
    first = read()
    return wait_until(lambda: tab.wait_for_timeout(50) or read() != first)


def sees_motion(tab):
    robot, neurons = tab.locator(PLANT), tab.locator(NEURONS)
    return sees_change(tab, lambda: robot.get_attribute("transform")) and sees_change(
        tab, neurons.inner_html
    )


def test_an_evolution_is_shown_and_ends_with_the_same_champion(namespace, spawn, probe, tab):
    keys = TINY | {"generations": 10**6, "population": 20, "held_out.steps": 300}
    run = spawn(
        "evolve", "walker", *pairs(keys | {"view": True, "out": "run", "namespace": namespace})
    )
    tab.goto(address_of(run))
    [listening] = [own for own in run.node("viewer").net_connections("tcp") if not own.raddr]
    assert listening.laddr.ip == "127.0.0.1"

    def last_generation():
        labels = tab.locator("#curve text[text-anchor=middle]").all_text_contents()
        return max((float(n.replace(",", "")) for n in labels if n[0].isdigit()), default=0)

    first = wait_until(last_generation)
    assert wait_until(lambda: last_generation() > first)
    assert sees_motion(tab)
    assert "Champion: from generation" in tab.locator("#status").inner_text()

    assert probe.request("evolver/stop", Trigger).success
    tab.get_by_text("The run has ended").wait_for()
    run.finish()
    assert sees_motion(tab)  # with no server
    made = len(Path("run/history.csv").read_text().splitlines()) - 1
    history, champion = kept(neurogen_ros.evolve("walker", **keys | {"generations": made}).folder)
    assert kept("run")[0] == history
    assert kept("run")[1].partition('"genome"')[2] == champion.partition('"genome"')[2]


@pytest.mark.slow
def test_a_tab_that_opens_after_a_short_run_gets_its_replay(namespace, spawn, tab):
    keys = TINY | {"view": True, "out": "run", "namespace": namespace}
    run = spawn("evolve", "double_pole", *pairs(keys))
    wait_until(lambda: "within 30 s" in run.stderr)
    assert Path("run/summary.json").exists()
    tab.goto(address_of(run))
    assert sees_motion(tab)
    run.finish()


@pytest.mark.slow
def test_a_robot_is_shown_and_drives_on_without_its_viewer(namespace, spawn, emulator, tab):
    robot = emulator()
    keys = {"plant": "hardware", "port": robot.port, "view": True, "namespace": namespace}
    run = spawn("run", *pairs(keys))
    tab.goto(address_of(run))
    assert sees_motion(tab)
    tab.locator(f"{PLANT} path[stroke='#d1233a'][d*='M']").first.wait_for(state="attached")
    tab.close()
    for blow in psutil.Process.suspend, psutil.Process.kill:
        blow(run.node("viewer"))
        requests = len(robot.wire())
        wait_until(lambda: len(robot.wire()) > requests + 40)  # noqa: B023
    run.ctrl_c()
    run.finish()


def test_a_port_in_use_and_a_command_with_no_page_are_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refusal = neurogen("run", view=True, view_port=taken.getsockname()[1]).refusal()
    assert refusal.endswith("Address already in use")
    with pytest.raises(neurogen_ros.NeurogenError, match="only evolve and run have a live page"):
        neurogen_ros.load("maze", view=True)


def test_the_server_only_shows_and_never_waits_for_a_tab():
    server = Server(None)

    async def visit():
        async with server.serving(), aiohttp.ClientSession(server.address) as session:
            assert (await session.post("/")).status == 405
            assert (await session.get("/", headers={"Host": "elsewhere.invalid"})).status == 403
            stalled = await session.get("/events")
            for number in range(100):  # far more than the sockets hold
                server.post("frame", f"{number} " + "x" * 500_000)
                await asyncio.sleep(0.001)
            server.post("end", None)
            text = await stalled.text()
            assert text.count("event: frame") < 50
            assert 'data: "99 ' in text

    asyncio.run(visit())


def test_a_robot_glides_between_its_steps_and_stays_in_view():
    show = PlantShow(Stage("", FloorPlan()))

    def drawn_at(now):
        camera, ([layer], _) = show.frame(now)
        pixel = numbers([*elements(layer, "g")][-1].get("transform"))[:2]
        assert 0 < pixel[0] < camera.pictures[0].width
        return in_units(camera.pictures[0], pixel[None])[0, 0]

    for step in range(5):
        show.hear("pose", {"x": 2.0 * step, "y": 0, "heading": 0})
        show.step(step, now=step)
        assert drawn_at(step + 0.25) == pytest.approx(max(0, 2 * step - 1.5), abs=0.02)


def test_with_no_walls_the_view_holds_all_that_a_lidar_sees():
    robot = profile_of("turtlebot3")
    show = PlantShow(Stage("", FloorPlan(), robot))
    show.hear("pose", {"x": 0, "y": 0, "heading": 0})
    show.step(0, now=0)
    picture = show.frame(0)[0].pictures[0]
    corners = in_units(picture, np.array([[0, 0], [picture.width, picture.height]]))
    assert np.abs(corners).min() > 3.5


def test_the_curve_of_a_long_run_stays_small_and_whole():
    curve = LiveCurve(None)
    for generation in range(1, 20_001):
        curve.add({"generation": generation, "best": generation, "mean": 0})
    _, best = charted(curve.chart())
    assert 150 < len(best) < 402
    assert best[[0, -1], 0] == pytest.approx([1, 20_000], abs=20)
    assert np.diff(best[:, 0]).max() < 300
