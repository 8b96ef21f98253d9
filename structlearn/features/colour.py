"""Colour models of the object and the background."""

import numpy as np
from numpy.typing import NDArray

from structlearn.features.base import Image, unary
from structlearn.features.state import State
from structlearn.jit import kernel
from structlearn.labels import Floats, Labels, overlay

# About one grey level: keeps a Gaussian of a flat or one-pixel stroke proper.
_VARIANCE_FLOOR = 2e-5
_UNIFORM_SHARE = 0.05
_BLOCK, _MOST_SAMPLES = 1024, 10_000


@unary(state=True)
def colour_mixtures(image: Image, state: State, n_components: int = 5) -> NDArray[np.float32]:
    """The log ratio of two Gaussian mixtures, fitted to the strokes again after each edit."""
    likelihoods = []
    for label in (0, 1):
        marked = np.flatnonzero(state.strokes == label)
        if len(marked) > _MOST_SAMPLES:
            # Steps of the golden ratio fall into no pattern of rows or columns.
            marked = marked[(np.arange(_MOST_SAMPLES) * 0.618034 % 1 * len(marked)).astype(int)]
        key = "mixture", label, n_components
        if key not in state.cache or not np.array_equal(state.cache[key][0], marked):
            colours = image.reshape(state.strokes.size, -1)
            state.cache[key] = marked, _log_likelihood(colours, colours[marked], n_components)
        likelihoods.append(state.cache[key][1])
    return (likelihoods[1] - likelihoods[0]).reshape(state.strokes.shape)


@unary(state="first")
def first_mixtures(image: Image, state: State, n_components: int = 5) -> NDArray[np.float32]:
    """`colour_mixtures`, fitted once on the first strokes that mark both labels."""
    return colour_mixtures(image, state, n_components=n_components)


@unary(state=True)
def mask_mixtures(image: Image, state: State, n_components: int = 5) -> NDArray[np.float32]:
    """`colour_mixtures`, fitted to the whole of the last segmentation as in GrabCut."""
    labels = state.strokes
    if state.last_labels is not None:
        labels = overlay(state.last_labels, labels)
    return colour_log_ratio(image, labels, n_components)


def colour_log_ratio(image: Image, labels: Labels, n_components: int = 5) -> NDArray[np.float32]:
    """Return `colour_mixtures` for mixtures fitted to any labels, such as a true mask."""
    return colour_mixtures(image, State(labels), n_components=n_components)


def _log_likelihood(colours: Image, samples: Image, n_components: int) -> NDArray[np.float32]:
    """Mix in a uniform density, so that a colour that neither label has seen is neutral."""
    if not len(samples):
        return np.zeros(len(colours), np.float32)
    clusters = _split(np.ascontiguousarray(samples.T, np.float64), n_components)
    means = np.array([cluster.mean for cluster in clusters])
    whiteners = np.linalg.inv(np.linalg.cholesky([cluster.covariance for cluster in clusters]))
    shares = np.array([cluster.samples.shape[1] / len(samples) for cluster in clusters])
    peaks = np.log((1 - _UNIFORM_SHARE) * shares) + np.linalg.slogdet(whiteners)[1]
    peaks -= colours.shape[1] / 2 * np.log(2 * np.pi)
    terms = _log_gaussians(np.ascontiguousarray(colours, np.float64), means, whiteners, peaks)
    # Shift by the largest term: with many channels a peak overflows float32.
    largest = np.maximum(terms.max(axis=0), np.float32(np.log(_UNIFORM_SHARE)))
    terms -= largest
    np.exp(np.maximum(terms, -50, out=terms), out=terms)
    return largest + np.log(terms.sum(axis=0) + _UNIFORM_SHARE * np.exp(-largest))


class _Cluster:
    """Samples as columns, with their mean, their covariance and its main axis."""

    def __init__(self, samples: Floats) -> None:
        self.samples, self.mean = samples, samples.mean(axis=1)
        centred = samples - self.mean[:, None]
        covariance = centred @ centred.T / samples.shape[1]
        floor = _VARIANCE_FLOOR + 1e-12 * covariance.trace()
        self.covariance = covariance + floor * np.eye(len(covariance))
        variances, axes = np.linalg.eigh(self.covariance)
        self.spread, self.axis = variances[-1], axes[:, -1]


def _split(samples: Floats, n_components: int) -> list[_Cluster]:
    """Halve the widest cluster along its main axis, again and again (Orchard and Bouman)."""
    clusters = [_Cluster(samples)]
    while len(clusters) < n_components:
        clusters.sort(key=lambda cluster: cluster.spread)
        widest = clusters[-1]
        position = widest.axis @ widest.samples
        beyond = position > position.mean()
        if beyond.all() or not beyond.any():
            break
        clusters[-1:] = (_Cluster(widest.samples.compress(s, axis=1)) for s in (beyond, ~beyond))
    return clusters


@kernel
def _log_gaussians(
    colours: Floats, means: Floats, whiteners: Floats, peaks: Floats
) -> NDArray[np.float32]:
    n_pixels, n_channels = colours.shape
    terms = np.empty((len(means), n_pixels), np.float32)
    planes, whitened, squares = np.empty((n_channels, _BLOCK)), np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, n_pixels, _BLOCK):
        count = min(_BLOCK, n_pixels - start)
        for i in range(count):
            for channel in range(n_channels):
                planes[channel, i] = colours[start + i, channel]
        for k in range(len(means)):
            squares[:] = 0
            for row in range(n_channels):
                whitened[:] = 0
                for channel in range(row + 1):
                    factor, mean = whiteners[k, row, channel], means[k, channel]
                    for i in range(count):
                        whitened[i] += factor * (planes[channel, i] - mean)
                for i in range(count):
                    squares[i] += whitened[i] * whitened[i]
            out, peak = terms[k, start : start + count], peaks[k]
            for i in range(count):
                out[i] = peak - squares[i] / 2
    return terms
