"""Is something in the release nearer to the target than anything that other people have?"""

from operator import attrgetter

import numpy as np

from wearaudit.attacks.descriptions import distances
from wearaudit.attacks.membership.profiles import Inquiry, Profiles, squared_distances
from wearaudit.data.arrays import Floats, Ints, compiled, ranges
from wearaudit.data.errors import NotApplicableError

COMPARED_ROWS = 8_000  # of the release, for each target: those of the records that are most like them
DAYS_TRIED = 7  # of each target, spread through what is known
GAP = 1e3  # stands for a missing value, further than `MOST_APART` from any other
MOST_APART = 4.0  # the most that one column adds to a squared distance
SAME = 1e-3  # distances under this are not told apart
AGREEMENT, SHARED_TIMES = range(2)  # what is measured of two series


def record(inquiry: Inquiry) -> Floats:
    """By each person's means, spreads and share of values that are present."""
    targets = inquiry.targets.summary
    released = squared_distances(targets, inquiry.release.summary)
    outside = squared_distances(targets, inquiry.population.summary[inquiry.outsiders])
    return _log_ratio(-inquiry.best_of_others(-outside), released.min(axis=1))


def attributes(inquiry: Inquiry) -> Floats:
    targets = inquiry.targets.attributes
    if not targets.shape[1]:
        raise NotApplicableError("the release has no attributes")
    released = distances(targets, inquiry.release.attributes, cap=1)
    outside = distances(targets, inquiry.population.attributes[inquiry.outsiders], cap=1)
    return _log_ratio(-inquiry.best_of_others(-outside), released.min(axis=1))


def days(inquiry: Inquiry) -> Floats:
    """For a few of the target's days, the nearest day of anyone's, whatever its date."""
    targets, release, population = inquiry.targets, inquiry.release, inquiry.population
    tried = np.minimum(targets.samples.counts, DAYS_TRIED)
    target = np.arange(targets.people).repeat(tried)
    place = ranges(np.zeros_like(tried), tried) * targets.samples.counts[target] // tried[target]
    known = targets.derived(_filled)[targets.samples.bounds[target] + place]

    def nearest_among(profiles: Profiles, candidates: Ints) -> Floats:
        return _nearest_days(known, candidates[target], profiles.derived(_filled), profiles.samples.bounds)

    released = nearest_among(release, _likeliest_records(inquiry))
    outside = nearest_among(population, _likeliest_outsiders(inquiry))
    return np.bincount(target, _log_ratio(outside, released)) / np.sqrt(tried)


def series(inquiry: Inquiry) -> Floats:
    """How well any one record's ups and downs follow the target's, whatever noise was added to them."""
    return _best_overlap(inquiry, AGREEMENT, ("tick", "elapsed", "samples.position"))


def calendar(inquiry: Inquiry) -> Floats:
    """How nearly any one record has the target's days and gaps."""
    return _best_overlap(inquiry, SHARED_TIMES, ("tick", "elapsed"))


def _best_overlap(inquiry: Inquiry, measure: int, clocks: tuple[str, ...]) -> Floats:
    """The lead of the best record over the best outsider, on whichever of the `clocks` it is longest."""
    records, outsiders = _likeliest_records(inquiry), _likeliest_outsiders(inquiry)
    leads = []
    for clock in clocks:
        targets, release, population = (
            (side.steady, attrgetter(clock)(side), side.samples.bounds)
            for side in (inquiry.targets, inquiry.release, inquiry.population)
        )
        leads.append(
            _overlaps(targets, release, records, measure) - _overlaps(targets, population, outsiders, measure)
        )
    return np.max(leads, axis=0)


def _filled(profiles: Profiles) -> Floats:
    return np.nan_to_num(profiles.points, nan=GAP)


def _log_ratio(outside: Floats, released: Floats) -> Floats:
    return np.log((outside + SAME) / (released + SAME))


def _likeliest(apart: Floats, others: Profiles) -> Ints:
    """For each target (a row of `apart`), the nearest few, or all if they are few."""
    most = max(COMPARED_ROWS * others.people // len(others.samples), 32)
    if most >= apart.shape[1]:
        return np.tile(np.arange(apart.shape[1]), (len(apart), 1))
    return np.argpartition(apart, most, axis=1)[:, :most]


def _likeliest_records(inquiry: Inquiry) -> Ints:
    apart = squared_distances(inquiry.targets.summary, inquiry.release.summary)
    return _likeliest(apart, inquiry.release)


def _likeliest_outsiders(inquiry: Inquiry) -> Ints:
    """As people of the population, with -1 in place of the one whom the attacker does not have."""
    summaries = inquiry.population.summary[inquiry.outsiders]
    chosen = _likeliest(squared_distances(inquiry.targets.summary, summaries), inquiry.population)
    return np.where(chosen == inquiry.unseen[:, None], -1, inquiry.outsiders[chosen])


@compiled
def _nearest_days(known: Floats, candidates: Ints, points: Floats, bounds: Ints) -> Floats:
    nearest = np.full(len(known), MOST_APART * known.shape[1])
    cap, reach = np.float32(MOST_APART), np.float32(np.sqrt(MOST_APART))
    for k in range(len(known)):
        for person in candidates[k]:
            if person < 0:
                continue
            for i in range(bounds[person], bounds[person + 1]):
                total = np.float32(0)
                for j in range(known.shape[1]):
                    apart = points[i, j] - known[k, j]
                    total += apart * apart if abs(apart) < reach else cap  # unlike min, this is vectorised
                nearest[k] = min(nearest[k], total)
    return nearest


@compiled
def _overlaps(
    targets: tuple[Floats, Ints, Ints], others: tuple[Floats, Ints, Ints], candidates: Ints, measure: int
) -> Floats:
    """Each target's best agreement with a candidate on the times that both have, or best share of such times."""
    (known, known_time, known_bounds), (points, time, bounds) = targets, others
    best = np.zeros(len(candidates))
    for t in range(len(candidates)):
        for person in candidates[t]:
            if person < 0:
                continue
            k, i = known_bounds[t], bounds[person]
            shared, products, squares = 0, np.float32(0), np.float32(1)
            while k < known_bounds[t + 1] and i < bounds[person + 1]:
                if known_time[k] < time[i]:
                    k += 1
                elif known_time[k] > time[i]:
                    i += 1
                else:
                    shared += 1
                    if measure == AGREEMENT:
                        for j in range(known.shape[1]):
                            product = known[k, j] * points[i, j]
                            products += product
                            squares += product * product
                    k += 1
                    i += 1
            if measure == AGREEMENT:
                best[t] = max(best[t], products / np.sqrt(squares))
            else:
                either = known_bounds[t + 1] - known_bounds[t] + bounds[person + 1] - bounds[person] - shared
                best[t] = max(best[t], -np.log(1 + SAME - shared / either))
    return best
