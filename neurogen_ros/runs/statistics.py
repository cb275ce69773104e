"""Intervals and tests for a study. The unit is the run: one run's robots are not independent."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy  # it loads scipy.stats at first use, so a report is spared that second

ResultRow = dict[str, Any]  # a row of results.csv


def analyse(
    results: Sequence[ResultRow], measures: Sequence[str], compare: Sequence[tuple[str, str]]
) -> dict[str, list[dict[str, Any]]]:
    """Return each variant's mean and each pair's difference, with 95% intervals.

    Intervals are Student's and Welch's. ``p`` is Welch's, ``p_rank`` is Mann and Whitney's, and
    ``q`` is ``p`` corrected by Benjamini and Hochberg over all the study's comparisons. What
    cannot be computed, for want of runs or of spread, is None.
    """
    samples: dict[tuple[str, str], list[float]] = {}
    for measure in measures:
        for result in results:
            if measure in result:
                samples.setdefault((measure, result["variant"]), []).append(float(result[measure]))
    with warnings.catch_warnings(action="ignore"):
        means = [
            {"measure": measure, "variant": variant, **_describe(values)}
            for (measure, variant), values in samples.items()
        ]
        differences = [
            {"measure": measure, "variant": this, "against": that}
            | _difference(samples[measure, this], samples[measure, that])
            for measure in measures
            for this, that in compare
            if (measure, this) in samples and (measure, that) in samples
        ]
    tested = [row for row in differences if row["p"] is not None]
    corrected = scipy.stats.false_discovery_control([row["p"] for row in tested])
    for row, q in zip(tested, corrected, strict=True):
        row["q"] = float(q)
    return {"means": means, "differences": differences}


def _describe(values: list[float]) -> dict[str, Any]:
    low, high = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    figures = _defined(mean=np.mean(values), low=low, high=high, median=np.median(values))
    return {"runs": len(values), **figures}


def _difference(these: list[float], those: list[float]) -> dict[str, Any]:
    welch = scipy.stats.ttest_ind(these, those, equal_var=False)
    low, high = welch.confidence_interval()
    return _defined(
        difference=np.mean(these) - np.mean(those),
        low=low,
        high=high,
        p=welch.pvalue if np.ptp(these) or np.ptp(those) else math.nan,
        p_rank=scipy.stats.mannwhitneyu(these, those).pvalue,
        q=math.nan,
    )


def _defined(**values: Any) -> dict[str, float | None]:
    return {name: float(value) if math.isfinite(value) else None for name, value in values.items()}
