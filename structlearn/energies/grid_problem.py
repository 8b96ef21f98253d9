"""One image under a `GridEnergy`: its stored features, its kept flow and its cut."""

import operator
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from structlearn.energies import tiles
from structlearn.energies.columns import Columns, evaluate_columns
from structlearn.energies.loss import Loss
from structlearn.energies.protocol import Problem, Violation
from structlearn.energies.stored import StoredFeatures
from structlearn.energies.tiles import Cells
from structlearn.errors import InputError
from structlearn.features.base import Feature, Image
from structlearn.features.state import State
from structlearn.inference import GridGraph, grid_cut
from structlearn.inference.bounded import BoundedCut
from structlearn.inference.lattice import Lattice, Offset
from structlearn.inference.paths import Forest, visible_in_all, with_forests
from structlearn.labels import Floats, Labels
from structlearn.simd import aligned_zeros

if TYPE_CHECKING:
    from structlearn.energies.grid import GridEnergy

Singles = NDArray[np.float32]


class GridProblem(Problem):
    """The labellings that it hands to the learner are in the lattice's flat layout."""

    def __init__(self, energy: "GridEnergy", read: Callable[[], Image], lattice: Lattice) -> None:
        """`read` gives the image as floats, which are eight times too large to keep."""
        super().__init__(lattice.shape, n_labels=2)
        self.energy, self.lattice, self._read = energy, lattice, read
        self._stateful_features = [feature for feature in energy.features if feature.stateful]
        self.constrained = bool(energy.constraints)
        self.stateful = bool(self._stateful_features) or self.constrained
        self._fixed = _evaluate(energy.features, read(), lattice, None)
        self._signed_loss: tuple[Loss | None, Singles] = None, np.zeros(lattice.length, np.float32)
        self._padded_clamps: tuple[Labels | None, Cells] = None, np.empty(0, np.int8)
        self._tracked: tuple[Cells, Floats] | None = None
        self._bounded: BoundedCut | None = None
        self._exact: tuple[GridGraph, Floats, Cells] | None = None
        self._settled: list[object] = []
        self._last_flow: dict[Offset, Singles] | None = None

    @cached_property
    def stored(self) -> StoredFeatures:
        """The features. Stateful ones wait for the first `update`, or else for their first use."""
        return self._store(self.state.after(self.clamps, None))

    @cached_property
    def forests(self) -> list[Forest]:
        """The paths of each star constraint."""
        return self._grow(self.state.after(self.clamps, None))

    def update(self, strokes: Labels, last_labels: Labels | None = None) -> bool:
        state = self.state.after(strokes, last_labels)
        if self.stateful:
            forests = self._grow(state)
            self._refresh_features(state)
            self.forests = forests
        self.state, self.clamps = state, strokes
        return self.stateful

    def predict(self, w: Floats) -> Labels:
        w = self._checked(w)
        labels = self.lattice.view(self._predict(w))
        for _ in range(self.energy.refits):
            refitted, last = super().copy(), labels
            refitted._refresh_features(
                replace(self.state, last_labels=last, cache={**self.state.cache})
            )
            labels = self.lattice.view(refitted._predict(w))
            self._last_flow = refitted._last_flow
            if np.array_equal(labels, last):
                break
        cleanup = self.energy.cleanup
        return cleanup(labels > 0, self.clamps).view(np.int8) if cleanup else labels

    def moving_parts(self) -> list[str]:
        """Name the features and constraints that change with every stroke."""
        names = [feature.name for feature in self._stateful_features if not feature.settles]
        return names + [type(rule).__name__ for rule in self.energy.constraints]

    def graph(self, w: Floats, loss: Loss | None = None) -> GridGraph:
        """Return the present cut's problem, to edit. Strokes are infinite costs that must stay."""
        return self._graph(self._checked(w), self._object_loss(loss))

    def nearest_feasible(self, labels: Labels, weights: NDArray[np.float32]) -> Labels:
        # Where a change is free, it is still not wanted.
        slight = weights.min(where=weights > 0, initial=1) / (2 * weights.size)
        cost = np.maximum(weights, slight, dtype=np.float64) * np.where(labels > 0, -1, 1)
        cost[self.clamps == 0], cost[self.clamps == 1] = np.inf, -np.inf
        return grid_cut(*with_forests(cost, {}, self.forests)).view(np.int8)

    def copy(self) -> Self:
        other = super().copy()
        other._exact = None
        if self._bounded is not None:
            other._bounded = self._bounded.copy()
        if self._tracked is not None:
            other._tracked = self._tracked[0].copy(), self._tracked[1].copy()
        return other

    def joint_feature(self, labels: Labels) -> Floats:
        if np.shape(labels) != self.shape:
            raise InputError(f"labels have shape {np.shape(labels)}, expected {self.shape}")
        return self._track(self.lattice.pad(np.asarray(labels) > 0, np.int8))

    def minimise(
        self, w: Floats, loss: Loss | None = None, gap: float = 0.0
    ) -> tuple[Labels, float]:
        w = self._checked(w)
        if loss is None and gap <= 0:
            cells = self._predict(w)
            return self.lattice.view(cells), float(w @ self._track(cells))
        cells, features, value, found = self.most_violated(w, loss, gap)
        return self.lattice.view(cells), float(w @ features - value - found)

    def most_violated(self, w: Floats, loss: Loss | None, gap: float) -> Violation:
        lattice, object_loss = self.lattice, self._object_loss(loss)
        if self._bounded is None:
            self._bounded = BoundedCut(lattice)
        found = np.inf
        # The bounded cut cannot certify infinite edges.
        if gap > 0 and not self.constrained:
            terms, cost, capacities = _scratch(lattice)
            self._weigh(w, object_loss, terms)
            cells, found = self._bounded.solve(cost, capacities, capacities, gap)
        if not found <= gap:
            graph = self._graph(w, object_loss)
            cells, found = lattice.pad(graph.solve(), np.int8), 0.0
            self._bounded.restart(cells, graph.flow)
        return Violation(cells, self._track(cells), tiles.loss_of(cells, object_loss), found)

    def complete(self, w: Floats, labels: Labels, gap: float) -> Labels:
        # A flow of its own, because the kept one is the next pass's start.
        kept, self._bounded = self._bounded, BoundedCut(self.lattice)
        self.lattice.view(self._bounded.values)[...] = labels > 0
        try:
            return super().complete(w, labels, gap)
        finally:
            self._bounded = kept

    def repair(
        self, labellings: NDArray[Any], features: Floats, losses: Floats, loss: Loss, stale: bool
    ) -> None:
        if not len(labellings):
            return
        rows = np.array(labellings.tolist())
        clamps, object_loss = self._clamps(), self._object_loss(loss)
        tiles.repair(self.stored.layout, rows, clamps, object_loss, features, losses)
        if self.constrained:
            for row, cells in enumerate(rows):
                mask = self.lattice.view(cells)
                mask[...] = visible_in_all(mask > 0, self.forests)
                losses[row] = tiles.loss_of(cells, object_loss)
        labellings[:] = np.fromiter(rows, object, len(rows))
        if stale:
            features[:] = [self._track(cells) for cells in rows]

    def _store(self, state: State) -> StoredFeatures:
        image = self._read() if self._stateful_features else np.empty(0)
        stateful = _evaluate(self._stateful_features, image, self.lattice, state)
        return StoredFeatures(self.energy.features, self.lattice, self._fixed, stateful)

    def _grow(self, state: State) -> list[Forest]:
        return [star.forest(self._read(), state) for star in self.energy.constraints]

    def _refresh_features(self, state: State) -> None:
        """Store the stateful features, unless all have settled on the values that are stored."""

        def kept_outputs() -> list[object]:
            return [state.cache.get(feature, object()) for feature in self._stateful_features]

        if "stored" in vars(self) and all(
            map(operator.is_, kept_outputs(), self._settled or [None])
        ):
            return
        stored = self._store(state)
        stored.check_columns(vars(self).get("stored", stored), "after every stroke")
        self.stored, self._settled, self._tracked, self._exact = stored, kept_outputs(), None, None

    def _checked(self, w: Floats) -> Floats:
        w, is_edge = np.array(w, np.float64), self.stored.is_edge
        if w.shape != is_edge.shape:
            raise InputError(f"the features give {len(is_edge)} columns for {w.size} weights")
        if not np.isfinite(w).all() or (w[is_edge] < 0).any():
            raise InputError(f"weights must be finite, and those of edges non-negative; got {w}")
        return w

    def _track(self, cells: Cells) -> Floats:
        """Return a joint feature, from the pixels that differ from the last labelling's."""
        if self._tracked is None:
            self._tracked = np.zeros_like(cells), np.zeros(len(self.stored.names))
        last_cells, joint_feature = self._tracked
        tiles.relabel(self.stored.layout, last_cells, cells, joint_feature)
        return joint_feature.copy()

    def _clamps(self) -> Cells:
        if self._padded_clamps[0] is not self.clamps:
            self._padded_clamps = self.clamps, self.lattice.pad(self.clamps, np.int8)
        return self._padded_clamps[1]

    def _object_loss(self, loss: Loss | None) -> Singles:
        """Return how much more loss each pixel has as object than as background."""
        if loss is self._signed_loss[0]:
            return self._signed_loss[1]
        if loss is None:
            return np.zeros(self.lattice.length, np.float32)
        signed = np.where(loss.truth > 0, -loss.weights, loss.weights)
        self._signed_loss = loss, self.lattice.pad(signed, np.float32)
        return self._signed_loss[1]

    def _weigh(self, w: Floats, object_loss: Singles, terms: NDArray[Any]) -> None:
        tiles.weigh(self.stored.layout, w, object_loss, self._clamps(), terms)

    def _graph(self, w: Floats, object_loss: Singles) -> GridGraph:
        lattice = self.lattice
        terms = np.empty((1 + len(lattice.offsets), lattice.length))
        self._weigh(w, object_loss, terms)
        flow = self._last_flow if self._bounded is None else lattice.by_offset(self._bounded.flow)
        cost, weights = lattice.view(terms[0]), lattice.by_offset(terms[1:])
        return GridGraph(*with_forests(cost, weights, self.forests), flow)

    def _predict(self, w: Floats) -> Cells:
        """Cut exactly. If only strokes were added since the last time, edit that graph."""
        lattice, clamps, graph = self.lattice, self._clamps(), None
        if self._exact is not None and np.array_equal(self._exact[1], w):
            edited = lattice.view(clamps != self._exact[2])
            labels = lattice.view(clamps)[edited]
            if (labels >= 0).all():
                graph = self._exact[0]
                graph.set_cost(edited, np.where(labels, -np.inf, np.inf))
        if graph is None:
            graph = self._graph(w, self._object_loss(None))
        # In learning, and with strokes that move any terms, the next cut needs a new graph.
        is_lasting = self._bounded is None and not self.moving_parts()
        self._exact = (graph, w, clamps) if is_lasting else None
        cells = lattice.pad(graph.solve(), np.int8)
        # Its flow is still a good start, unless the forests are all new.
        keeps_forests = all(star.sequential for star in self.energy.constraints)
        if self._bounded is None and not is_lasting and keeps_forests:
            self._last_flow = {key: row.astype(np.float32) for key, row in graph.flow.items()}
        return cells


def _evaluate(
    features: Sequence[Feature], image: Image, lattice: Lattice, state: State | None
) -> tuple[Columns, Columns]:
    return (
        evaluate_columns(features, "unary", image, lattice, state),
        evaluate_columns(features, "pairwise", image, lattice, state),
    )


_local = threading.local()


def _scratch(lattice: Lattice) -> tuple[Singles, Singles, Singles]:
    """Return this thread's rows for costs and capacities, which stay in cache between examples."""
    if getattr(_local, "lattice", None) is not lattice:
        shape = 1 + len(lattice.offsets), lattice.length
        if len(getattr(_local, "buffer", ())) < shape[0] * shape[1]:
            _local.buffer = aligned_zeros((shape[0] * shape[1],), np.float32)
        terms = _local.buffer[: shape[0] * shape[1]].reshape(shape)
        _local.lattice, _local.rows = lattice, (terms, terms[0], terms[1:])
    return _local.rows
