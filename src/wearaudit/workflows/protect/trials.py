"""A recipe made, handed to the evaluator as a case, and tried quickly."""

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wearaudit.data.protection import Trial
from wearaudit.data.release import Release
from wearaudit.data.results import Scenario
from wearaudit.data.samples import Sampled, Track
from wearaudit.data.study import Study
from wearaudit.data.utility import Utility
from wearaudit.formats.writing import Written, write_release
from wearaudit.protections.guarantee import in_brief, in_words
from wearaudit.samples.releases import Summaries, with_attributes
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.evaluator import evaluate
from wearaudit.scenarios.options import Options
from wearaudit.scenarios.registry import WITH_VERDICT
from wearaudit.utility import Baseline
from wearaudit.workflows.protect.making import Maker, Steps


@dataclass(frozen=True)
class Tried:
    steps: Steps
    trial: Trial


def as_trial(family: str, steps: Steps, scenarios: dict[str, Scenario], utility: Utility) -> Trial:
    """With nothing measured, the risk is taken to be total."""
    risk = max((scenario.rate for scenario in scenarios.values() if scenario.outcome), default=1.0)
    return Trial(
        family, in_brief(steps), in_words(steps), risk, utility.loss, utility.analyses, utility.findings_kept
    )


@dataclass(frozen=True)
class Workshop:
    """All that making and judging a release takes. `source` is the study as it was read, whose layout is kept."""

    source: Study
    original: Sampled
    maker: Maker
    baseline: Baseline
    summaries: Summaries
    file_format: str

    def write(self, release: Release, folder: Path) -> tuple[Written, Release]:
        """The files, and the release as the ordinary reader finds it in them."""
        written = write_release(
            release.study, self.source, folder, self.file_format, dated=release.dated, key=release.key
        )
        attributes = [] if self.original.attributes is None else self.original.attributes.columns[1:]
        study = with_attributes(written.read(), attributes)
        return written, replace(release, study=study)

    def case(self, steps: Steps, release: Release, options: Options, rehearsals: Path | None = None) -> Case:
        """Given a folder for `rehearsals`, the releases of an earlier part are written there and read back too."""
        remake = partial(self._remake, steps, rehearsals)
        imitate = partial(self.maker.imitate, steps)
        return Case(self.original, options, release, remake, imitate, summaries=self.summaries)

    def try_recipe(self, family: str, steps: Steps, options: Options) -> Tried:
        """In memory, and by `membership` first, since few recipes get past it."""
        release = self.maker.make(steps).release
        others = tuple(name for name in WITH_VERDICT if name not in ("membership", "copies"))
        scenarios: dict[str, Scenario] = {}
        for stage in ("membership",), others:
            chosen = tuple(name for name in stage if name in options.scenarios)
            scenarios |= evaluate(
                self.case(steps, release, replace(options, scenarios=chosen, quick=True))
            ).scenarios
            if any(scenario.rate > options.max_risk for scenario in scenarios.values()):
                break
        utility = self.baseline.compare(release.study, release.key, thorough=False)
        return Tried(steps, as_trial(family, steps, scenarios, utility))

    def _remake(self, steps: Steps, rehearsals: Path | None, part: Track, *, written: bool) -> Release:
        release = self.maker.make(steps, part).release
        if not written or rehearsals is None:
            return release
        return self.write(release, Path(tempfile.mkdtemp(dir=rehearsals)))[1]
