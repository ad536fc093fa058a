"""A release's records beside what attackers know of the people, with the key between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wearaudit.attacks.descriptions import LookAlikes
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.samples import Split, Track
from wearaudit.risk.estimates import EstimateFields, estimate

# None holds their data as they are, or merely in the release's form. Others have followed the recipe.
Attacker = str | None


@dataclass(frozen=True)
class Owners:
    """Record r is that of `people[person[r]]`, or of nobody if that is -1."""

    people: list[str]
    person: Ints

    @staticmethod
    def of(records: list[str], owner: dict[str, str] | None) -> "Owners":
        """From each record's `owner`. Without, the records are the people themselves."""
        if owner is None:
            return Owners(records, np.arange(len(records)))
        people = sorted({owner[record] for record in records if record in owner})
        number = {person: n for n, person in enumerate(people)}
        return Owners(people, np.array([number[owner[r]] if r in owner else -1 for r in records], int))

    def among(self, ids: list[str]) -> Ints:
        """The place of each record's owner in `ids`, or -1."""
        place = {person: n for n, person in enumerate(ids)}
        return np.array([*(place.get(person, -1) for person in self.people), -1])[self.person]

    def hits(self, records: Ints, hits: Floats) -> Floats:
        """Each person's hits, from those on some `records`. One who is split over several is found in any."""
        tried = ~np.isnan(hits)
        person, count = self.person[records[tried]], len(self.people)
        tries = np.bincount(person, minlength=count)
        mean = np.bincount(person, hits[tried], count) / np.where(tries > 0, tries, np.nan)
        return np.minimum(mean * np.bincount(self.person[self.person >= 0]), 1)

    def estimate(self, hits: Floats, *, matched: bool = False) -> EstimateFields:
        """The fields of an `Estimate`, from each person's `hits`."""
        chance = float(np.mean(self.person >= 0)) / len(self.people)
        return estimate(hits, len(self.person), chance, matched=matched)


@dataclass(frozen=True)
class PairedSide:
    """One track, and the attributes of its people."""

    track: Track
    attributes: pl.DataFrame | None


@dataclass(frozen=True)
class Pairing:
    """All sides have the same features: those that the release holds and the attacker may know."""

    release: PairedSide
    owners: Owners
    known: dict[Attacker, PairedSide]
    split_name: str = ""

    @property
    def track(self) -> Track:
        return self.release.track

    def split(self, attacker: Attacker) -> Split:
        """The release, and for each record what the attacker knows of its owner."""
        known = self.known[attacker].track
        by_record = known.samples.repeated(self.owners.among(known.ids))
        return Split(self.split_name, self.track.samples, by_record, remade=True)

    def look_alikes(
        self, attacker: Attacker, released: Floats, known: Floats, cap: float = np.inf
    ) -> LookAlikes:
        """From facts about each record, and about each person whom the attacker knows."""
        person = self.owners.among(self.known[attacker].track.ids)
        records = np.flatnonzero(person >= 0)
        return LookAlikes(released, known[person[records]], records, cap)

    @cached_property
    def by_attributes(self) -> dict[Attacker, LookAlikes]:
        """For each attacker who knows an attribute that the release has, the records that fit the target's."""
        found = {}
        for attacker, side in self.known.items():
            if (shared := shared_attributes(side.attributes, self.release.attributes)) is not None:
                released = attribute_facts(self.release.attributes, self.track.ids, shared)
                found[attacker] = self.look_alikes(
                    attacker, released, attribute_facts(shared, side.track.ids, shared), cap=1
                )
        return found


def shared_attributes(known: pl.DataFrame | None, released: pl.DataFrame | None) -> pl.DataFrame | None:
    """Those of the `known` attributes that the release has, and has as the same type."""
    if known is None or released is None:
        return None
    names = [name for name, dtype in known.schema.items() if released.schema.get(name) == dtype]
    return known.select(names) if len(names) > 1 else None


def attribute_facts(attributes: pl.DataFrame | None, ids: list[str], like: pl.DataFrame | None) -> Floats:
    """People x the attributes of `like`: numbers in its standard deviations, and categories at least 1 apart."""
    if like is None:
        return np.empty((len(ids), 0))
    facts = np.full((len(ids), like.width - 1), np.nan)
    if attributes is None:
        return facts
    rows = pl.DataFrame({"person": ids}).join(attributes, on="person", how="left", maintain_order="left")
    for j, usual in enumerate(like.drop("person").get_columns()):
        if rows.schema.get(usual.name) != usual.dtype or not usual.count():
            continue
        if usual.dtype == pl.String:
            levels = pl.concat([usual, rows[usual.name]]).drop_nulls().unique(maintain_order=True)
            codes = [
                column.cast(pl.Enum(levels)).to_physical().cast(pl.Float64)
                for column in (rows[usual.name], usual)
            ]
            facts[:, j] = codes[0].to_numpy() - np.nanmean(codes[1].to_numpy())
        else:
            values = usual.drop_nulls().to_numpy()
            facts[:, j] = (rows[usual.name].to_numpy() - values.mean()) / (values.std() or 1)
    return facts
