"""Hybrid semantic positional token clustering (Landes et al. 2023, section 4.3)."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import squareform

WINDOW = 1024  # words; Ward's method is quadratic, so a longer note is clustered in equal parts


def cluster_words(vectors: np.ndarray, positions: np.ndarray, alpha: float, threshold: float) -> np.ndarray:
    """Ward clusters of `[vector; α·position]`, cut at `threshold`: int64[words], from 0 without gaps."""
    clusters, count = np.zeros(len(vectors), np.int64), 0
    for window in np.array_split(np.arange(len(vectors)), -(-len(vectors) // WINDOW)):
        clusters[window] = count
        if len(window) > 1:
            points, places = vectors[window].astype(np.float32), alpha * positions[window]
            products = points @ points.T
            squares = np.diag(products)[:, None] + np.diag(products) - 2 * products + (places[:, None] - places) ** 2
            distances = np.sqrt(squareform(squares, checks=False).clip(0))
            clusters[window] += fcluster(ward(distances), threshold, "distance") - 1
        count = clusters[window].max() + 1
    return clusters
