"""Whatever a request holds, decoding it gives either a safe value or a message."""

import array
import json

import numpy as np
import pytest
from helpers import simulator_for, steady_driver
from hypothesis import given
from hypothesis import strategies as st
from rclpy.parameter import Parameter

from neurogen_ros.nodes.messages import services
from neurogen_ros.nodes.messages.replies import Evaluated
from neurogen_ros.nodes.messages.requests import Evaluate, Load, Reset
from neurogen_ros.tasks.trials import Trials

pytestmark = pytest.mark.kernels

INTEGER = st.integers(-(2**63), 2**63 - 1)
VALUE = st.one_of(
    st.booleans(), INTEGER, st.floats(), st.text(), st.lists(INTEGER, min_size=1), st.none()
)
TRIALS = Trials("training", 0, 2, 5)


def reply_to(values, model, handler):
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values]
    request = services.Service.Request(parameters=parameters)
    result = services.respond(request, services.Service.Response(), model, handler).result
    reply = json.loads(result.reason)
    assert result.successful == ("error" not in reply)
    return reply


@given(st.data(), st.sampled_from([Reset, Load, Evaluate]))
def test_any_request_gets_a_reply(data, model):
    values = data.draw(
        st.lists(st.tuples(st.sampled_from([*model.model_fields, "", "x"]), VALUE), max_size=4)
    )
    assert reply_to(values, model, lambda r: r.parsed() if model is Load else None)["format"] == 1


@pytest.fixture(scope="module")
def simulator():
    return simulator_for("michel_maze")


LINK = st.tuples(st.integers(0, 255), st.integers(0, 255), st.integers(0, 3), st.floats(width=32))


@given(
    links=st.lists(LINK, max_size=6),
    bounds=st.one_of(st.none(), st.lists(st.one_of(st.integers(-1, 7), INTEGER))),
)
def test_any_batch_is_run_or_refused(simulator, links, bounds):
    network = steady_driver(1, 1)
    packed = np.array(links, network.links.dtype).tobytes()
    arrays = {
        "links": array.array("q", packed),
        "bounds": array.array("q", [0, len(links)] if bounds is None else bounds),
    }
    request = services.encode_request(Evaluate.of(network, TRIALS, "").model_copy(update=arrays))

    def run(values):
        return Evaluated.of(simulator(*values.unpack(TRIALS)))

    reply = json.loads(
        services.respond(request, services.Service.Response(), Evaluate, run).result.reason
    )
    assert reply.get("error") or np.isfinite(Evaluated(**reply).outcomes(TRIALS).array).all()


def test_a_batch_survives_the_trip_exactly():
    network = steady_driver(0.1, -1 / 3)
    request = services.encode_request(Evaluate.of(network, TRIALS, ""))
    batch, trials = services.decode_request(request, Evaluate).unpack(Trials("training", 0, 9, 9))
    assert (batch.frame, batch.links.tobytes(), trials) == (
        network.frame,
        network.links.tobytes(),
        TRIALS,
    )
