"""Sampling intervals for the alphas, by drawing the people again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from welfair._base.progress import progress
from welfair._table.people import as_people
from welfair._welfare.alpha.path import Path
from welfair._welfare.alpha.ranges import ParityAlpha, Stretch
from welfair._welfare.alpha.selector import LocalCrowd


def resampled(
    path: Path, table: pl.DataFrame, resamples: int, seed: int
) -> Iterator[tuple[Path, np.ndarray]]:
    """Each resample's path, and its actual selections by block. The capacity follows the resample."""
    assert isinstance(path.crowd, LocalCrowd)
    generator, blocks = np.random.default_rng(seed), path.crowd.groups
    table = table.sort(pl.all())
    counts = table["count"].to_numpy() if "count" in table else np.ones(len(table))
    with progress("Resampling", resamples) as advance:
        for _ in range(resamples):
            drawn = generator.multinomial(int(counts.sum()), counts / counts.sum())
            again = table.with_columns(count=pl.Series(drawn)).filter(drawn > 0)
            people = as_people(again)
            selected = again["selected"].to_numpy() if "selected" in again else np.zeros(len(again), bool)
            share = path.crowd.places / path.crowd.people.total
            places = people.sum(selected) if "selected" in again else share * people.total
            yield (
                Path(LocalCrowd(people, places, blocks), path.family, path.scan, path.also),
                people.sum_by_group(selected, len(blocks)),
            )
            advance(1)


def interval(stretches: Sequence[Stretch]) -> Stretch:
    """The percentile interval. It picks observed values, since some may be infinite."""
    lows, highs = np.sort(np.array(stretches), axis=0).T
    tail = int(0.025 * len(stretches))
    return float(lows[tail]), float(highs[-1 - tail])


def with_intervals(
    found: Mapping[str, ParityAlpha], draws: Sequence[Mapping[str, ParityAlpha]]
) -> dict[str, ParityAlpha]:
    result = dict(found)
    for name, own in found.items():
        defined = [draw[name] for draw in draws if draw[name].closest is not None]
        if defined and own.closest is not None:
            stretches = [
                (each.ranges[0][0], each.ranges[-1][1]) if each.ranges else (each.closest or 0,) * 2
                for each in defined
            ]
            share = sum(bool(each.ranges) for each in defined) / len(draws)
            result[name] = replace(own, interval=interval(stretches), found_in=share)
    return result
