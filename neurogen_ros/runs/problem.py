"""The one door to evaluation, for our searches and for users' own."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from neurogen_ros.encodings.base import Genome, Genomes
from neurogen_ros.errors import NeurogenError, say
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.building import batches_of, network_from_links, validated_network
from neurogen_ros.network.network import Network
from neurogen_ros.runs.champion import Champion
from neurogen_ros.runs.evaluator import Evaluator, Route
from neurogen_ros.runs.result import Result
from neurogen_ros.settings.loading import in_this_process, load_settings
from neurogen_ros.settings.parts import make_encoding
from neurogen_ros.settings.schema import Fitness, Settings
from neurogen_ros.tasks.trials import MAX_EPISODES, Trials

type TrialSet = Literal["training", "validation", "held_out"]
type NetworkLike = Network | Mapping[str, Any]

_DECODED_AT_ONCE = 1000  # genomes, by each worker


class Problem:
    """An experiment's task and encoding, without its search.

    Every way to evaluate takes a whole batch, and the same two keywords. ``trials`` picks a set.
    Each ``generation`` has starts and noise of its own; for one, a result never varies.

    Args:
        experiment: A shipped name, a YAML file or a run folder; by default ``maze``.
        fitness: As for ``evolve``.
        **settings: Any keys of the schema but those of a search or a run.

    Attributes:
        dimension: The length of a vector.
        inputs, outputs: The names of the neurons that its own networks have.

    Raises:
        NeurogenError: for a bad setting, file or argument, here and in every method.
    """

    _last_decoded: tuple[Sequence[Genome], Batch | None] = (), None

    def __init__(
        self,
        experiment: str | Path | None = None,
        *,
        fitness: Fitness | None = None,
        **settings: Any,
    ) -> None:
        self._set_up(in_this_process(load_settings(experiment, settings, "problem", fitness)), None)
        say(self.task.plant.remarks())
        self.warm_up()

    @classmethod
    def of(cls, settings: Settings, route: Route | None = None) -> Self:
        """Return the problem of some settings, whose episodes other nodes may run."""
        problem = cls.__new__(cls)
        problem._set_up(settings, route)
        return problem

    def evaluate(
        self, vectors: ArrayLike, *, trials: TrialSet = "training", generation: int = 0
    ) -> Result:
        """Evaluate [individual, dimension] real numbers, or one such vector."""
        genomes = self._genomes_of(vectors)
        chosen = self._trials(trials, generation, len(genomes))
        return self.evaluator.evaluate(
            self.decode(genomes), chosen, remember=self.encoding.OFTEN_ALIKE
        )

    def evaluate_genomes(
        self, genomes: Iterable[ArrayLike], *, trials: TrialSet = "training", generation: int = 0
    ) -> Result:
        """Evaluate genomes, in the form that a champion's file has."""
        parsed = self._parsed(genomes)
        chosen = self._trials(trials, generation, len(parsed))
        return self.evaluator.evaluate(self.decode(parsed), chosen)

    def evaluate_networks(
        self, networks: Iterable[NetworkLike], *, trials: TrialSet = "training", generation: int = 0
    ) -> Result:
        """Evaluate networks that were made elsewhere. They need not be alike in any way."""
        validated = [validated_network(network) for network in networks]
        chosen = self._trials(trials, generation, len(validated))
        return self.evaluator.evaluate_apart(batches_of(validated), chosen)

    def random_genomes(self, count: int, rng: np.random.Generator | int) -> list[Genome]:
        """Draw genomes as our searches do, from a generator or a seed."""
        if not (isinstance(count, int | np.integer) and 0 < count <= MAX_EPISODES):
            raise NeurogenError(f"count: should be from 1 to {MAX_EPISODES:,}, not {count!r}")
        return self.encoding.random(count, _generator(rng))

    def vary(
        self,
        parents: Iterable[ArrayLike],
        rng: np.random.Generator | int,
        mates: Iterable[ArrayLike] = (),
    ) -> list[Genome]:
        """Return a mutated child of each parent, which a chromosome may first cross with a mate."""
        first, second = self._parsed(parents), self._parsed(mates)
        if not first or len(second) not in (0, len(first)):
            raise NeurogenError("give at least one parent, and a mate for each or for none")
        return self.encoding.vary(first, second, _generator(rng))

    def network(
        self, links: Iterable[Sequence[Any]], hidden: Iterable[Any] = (), **more: Any
    ) -> Network:
        """Make a network of (from, to, weight) links, by the names of their neurons.

        A link may end with its rule. ``activation``, ``sweeps`` and ``learning`` are the
        experiment's, unless they are given.
        """
        return network_from_links(links, hidden, self.encoding.frame, self.task.ports, **more)

    def champion(
        self,
        vector: ArrayLike | None = None,
        *,
        genome: ArrayLike | None = None,
        network: NetworkLike | None = None,
    ) -> Champion:
        """Return one vector, genome or network as a champion, to score, step or save."""
        if sum(given is not None for given in (vector, genome, network)) != 1:
            raise NeurogenError("a champion takes one of a vector, genome= and network=")
        if network is not None:
            return Champion(self.settings, None, validated_network(network))
        genomes = self._genomes_of(vector) if genome is None else self._parsed([genome])
        if len(genomes) != 1:
            raise NeurogenError(f"a champion takes one vector, not {len(genomes):,}")
        return Champion(self.settings, genomes[0].tolist(), self.decode(genomes).network(0))

    def evaluate_unchecked(self, genomes: Genomes, trials: Trials) -> Result:
        """Evaluate genomes that are known to be sound and never to change, as our searches' are."""
        is_generation = trials.purpose == "training"
        networks = self._decode_generation(genomes) if is_generation else self.decode(genomes)
        return self.evaluator.evaluate(networks, trials)

    def decode(self, genomes: Genomes) -> Batch:
        """Return the networks of such genomes, decoded on all workers."""
        least = self.encoding.WORTH_A_THREAD
        if len(genomes) < 2 * least:
            return self.encoding.decode(genomes)
        pieces: list[tuple[range, Batch]] = []

        def decode_some(worker: int, indices: range) -> None:
            some = genomes[indices.start : indices.stop : indices.step]
            pieces.append((indices, self.encoding.decode(some, worker).pruned()))

        self.evaluator.workers.share(decode_some, len(genomes), least=least, most=_DECODED_AT_ONCE)
        if len(pieces) == 1:
            return pieces[0][1]
        places = np.concatenate([np.arange(r.start, r.stop, r.step) for r, _ in pieces])
        return Batch.joined([batch for _, batch in pieces]).take(np.argsort(places))

    def warm_up(self) -> None:
        """Compile or load the kernels now: before a clock starts, and before a motor moves."""
        self.decode(self.encoding.random(1, np.random.default_rng(0))).pruned().digests()
        self.evaluator.route()

    def _decode_generation(self, genomes: Genomes) -> Batch:
        """Decode all but those that survive from the last one, which are the same objects."""
        genomes, (previous, previous_networks) = list(genomes), self._last_decoded
        places = {id(genome): place for place, genome in enumerate(previous)}
        new = [genome for genome in genomes if id(genome) not in places]
        if previous_networks is None or not 0 < len(new) < len(genomes):
            networks = self.decode(genomes).pruned()
        else:
            places |= {id(genome): place for place, genome in enumerate(new, len(previous))}
            both = Batch.joined([previous_networks, self.decode(new).pruned()])
            networks = both.take(np.array([places[id(genome)] for genome in genomes]))
        self._last_decoded = genomes, networks
        return networks

    def _set_up(self, settings: Settings, route: Route | None) -> None:
        self.settings, self.evaluator = settings, Evaluator(settings, route)
        self.evaluator.check()
        self.task = self.evaluator.task
        self.encoding = make_encoding(settings, self.task)
        self.dimension = self.encoding.dimension
        self.inputs, self.outputs = self.encoding.frame.inputs, self.encoding.frame.outputs

    def _trials(self, name: TrialSet, generation: int, individuals: int) -> Trials:
        if name not in self.task.schedule.plans:
            raise NeurogenError(f"trials: should be training, validation or held_out, not {name!r}")
        if not isinstance(generation, int | np.integer) or generation < 0:
            raise NeurogenError(f"generation: should be a whole number from 0, not {generation!r}")
        trials = self.task.trials(name, int(generation))
        if not 0 < individuals * trials.count <= MAX_EPISODES:
            raise NeurogenError(f"a batch is from one individual to {MAX_EPISODES:,} episodes")
        return trials

    def _genomes_of(self, vectors: ArrayLike | None) -> Genomes:
        wanted = f"vectors are [individual, {self.dimension}] finite numbers"
        try:
            values = np.atleast_2d(np.asarray(vectors, np.float64))
        except (TypeError, ValueError):
            raise NeurogenError(wanted) from None
        if values.shape[1:] != (self.dimension,) or not len(values):
            raise NeurogenError(f"{wanted}, not of shape {list(values.shape)}")
        if not np.isfinite(values).all():
            raise NeurogenError(f"{wanted}, but one has {values[~np.isfinite(values)][0]}")
        return self.encoding.from_vectors(values)

    def _parsed(self, genomes: Iterable[ArrayLike]) -> list[Genome]:
        try:
            return list(map(self.encoding.parse, genomes))
        except (TypeError, ValueError) as error:
            raise NeurogenError(f"not a genome of this encoding: {error!s:.200}") from None


def _generator(rng: np.random.Generator | int) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise NeurogenError(f"rng: should be a generator or a seed from 0, not {rng!r}") from None
