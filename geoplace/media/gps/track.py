"""A track: the fixes of any source, in order, without the ones that cannot be true."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from geoplace.foundation import geo, limits
from geoplace.foundation.errors import GeoPlaceError

UNKNOWN = math.nan
FASTEST_M_S = 100.0
GPS_ERROR_M = 50.0
# A silence is a gap when it is this long and three times the usual interval, unless the receiver hardly moved.
GAP_S = 10.0
LONGEST_INTERVAL_S = 60.0
STANDING_M = 15.0


class Fix(NamedTuple):
    lat: float
    lon: float
    utc_s: float = UNKNOWN
    video_s: float = UNKNOWN
    heading_deg: float = UNKNOWN
    segment: int = 0
    locked: bool = True
    file: str = ""


@dataclass(frozen=True)
class Track:
    """Arrays with one entry for each fix. A time is known either for all fixes or for none."""

    source: str
    lat: np.ndarray
    lon: np.ndarray
    utc_s: np.ndarray | None
    video_s: np.ndarray | None
    heading_deg: np.ndarray
    segment: np.ndarray
    files: list[str]
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.lat)

    @property
    def xyz(self) -> np.ndarray:
        return geo.to_xyz(self.lat, self.lon)

    def starting_at(self, utc_s: float) -> "Track":
        """The track timed against a video that starts at `utc_s`."""
        assert self.utc_s is not None
        return replace(self, video_s=self.utc_s - utc_s)

    def positions_at(self, video_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each moment's position, and the number of the unbroken piece of track it is on, or -1 for none."""
        assert self.video_s is not None
        xyz, intervals = self.xyz, np.diff(self.video_s if self.utc_s is None else self.utc_s)
        usual_s = float(np.median(intervals)) if len(intervals) else 0.0
        silent = intervals > min(max(GAP_S, 3 * usual_s), LONGEST_INTERVAL_S)
        breaks = (silent | (np.diff(self.segment) != 0)) & (geo.steps_m(xyz) > np.where(silent, STANDING_M, 0))
        piece = np.concatenate([[0], np.cumsum(breaks)])
        before = np.searchsorted(self.video_s, video_s + 1e-6, side="right") - 1
        after = np.searchsorted(self.video_s, video_s - 1e-6, side="left")
        inside = (before >= 0) & (after < len(self))
        before, after = before.clip(0), after.clip(max=len(self) - 1)
        on_piece = inside & (piece[before] == piece[after])
        return geo.interpolate(video_s, self.video_s, xyz), np.where(on_piece, piece[before], -1)


def build_track(source: str, fixes: Iterable[Fix]) -> Track | None:
    """None if no fix is usable."""
    listed = list(islice(fixes, limits.TRACK_POINTS + 1))
    if len(listed) > limits.TRACK_POINTS:
        raise GeoPlaceError(f"{source} is over the limit of {limits.TRACK_POINTS:,} track points.")
    if not listed:
        return None
    lat, lon, utc_s, video_s, heading, segment, locked = np.array([fix[:7] for fix in listed], float).T
    kept = np.flatnonzero(geo.is_position(lat, lon) & (locked > 0))
    if not len(kept):
        return None
    dropped = {"with no lock": len(listed) - len(kept)}
    utc, video = (_completed(times[kept], segment[kept]) for times in (utc_s, video_s))
    if (clock := video if video is not None else utc) is not None:
        timed = np.flatnonzero(np.isfinite(clock))
        order = timed[np.argsort(clock[timed], kind="stable")]
        xyz = geo.to_xyz(lat[kept[order]], lon[kept[order]])
        utc, video = (None if times is None else _spread(times[order], xyz) for times in (utc, video))
        # A time-lapse has fast video time, so speed comes from UTC wherever there is one.
        speed_clock = utc if utc is not None else video
        assert speed_clock is not None
        possible = _possible(xyz, speed_clock)
        dropped |= {"with no time": len(kept) - len(order), "at an impossible speed": int((~possible).sum())}
        kept = kept[order][possible]
        utc, video = (None if times is None else times[possible] for times in (utc, video))
    notes = tuple(f"{source}: dropped {count} of {len(listed)} fixes {why}." for why, count in dropped.items() if count)
    names = [listed[index].file for index in kept]
    return Track(source, lat[kept], lon[kept], utc, video, heading[kept], segment[kept], names, notes)


def _completed(times: np.ndarray, segment: np.ndarray) -> np.ndarray | None:
    """Fill in the times missing between timed fixes of one segment. None if no fix has a time."""
    known = np.flatnonzero(np.isfinite(times) & (np.abs(times) < 1e10))
    if not len(known):
        return None
    every = np.arange(len(times))
    within_segment = np.interp(every, known, segment[known], left=-1, right=-1) == segment
    return np.where(within_segment, np.interp(every, known, times[known]), UNKNOWN)


def _spread(times: np.ndarray, xyz: np.ndarray) -> np.ndarray | None:
    """Fixes that share a timestamp were taken in turn: share out the time up to the next stamp."""
    known = np.flatnonzero(np.isfinite(times))
    if not len(known):
        return None
    times = np.interp(np.arange(len(times)), known, times[known])
    starts = np.flatnonzero(np.diff(times, prepend=-np.inf) != 0)
    intervals = np.diff(times[starts])
    usual_s = min(abs(float(np.median(intervals))), LONGEST_INTERVAL_S) if len(intervals) else 1.0
    spans = np.clip(np.append(intervals, usual_s), 0, usual_s)
    sizes = np.diff(starts, append=len(times))
    # A fix that is merely written twice keeps its time.
    moved = np.cumsum(np.concatenate([[False], geo.steps_m(xyz) > 0]))
    turn = moved - np.repeat(moved[starts], sizes)
    return times + turn * np.repeat(spans / sizes, sizes)


def _possible(xyz: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Cut at every impossible jump, trust the run that moves most often, and keep the runs reachable from it."""

    def reachable(first: np.ndarray | int, second: np.ndarray | int) -> np.ndarray:
        distance = np.linalg.norm(xyz[first] - xyz[second], axis=-1)
        return distance <= GPS_ERROR_M + FASTEST_M_S * np.abs(times[first] - times[second])

    every = np.arange(len(xyz))
    runs = np.split(every, np.flatnonzero(~reachable(every[:-1], every[1:])) + 1)
    moves = np.concatenate([[0], np.cumsum(geo.steps_m(xyz) > 0)])
    activity = [int(moves[run[-1]] - moves[run[0]]) for run in runs]
    trusted = max(range(len(runs)), key=lambda number: (activity[number], len(runs[number])))
    possible = np.zeros(len(xyz), bool)
    possible[runs[trusted]] = True
    for direction in (1, -1):
        anchor = runs[trusted][::direction][-1]
        for number in range(trusted + direction, len(runs) if direction > 0 else -1, direction):
            run = runs[number][::direction]
            if reachable(anchor, run[0]):
                possible[run], anchor = True, run[-1]
    return possible
