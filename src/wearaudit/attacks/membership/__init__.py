"""The attacks of the `membership` scenario: each scores how sure it is that a target's data are in the release."""

from collections.abc import Callable

from wearaudit.attacks.membership import nearest, rare, tracing
from wearaudit.attacks.membership.profiles import Inquiry
from wearaudit.data.arrays import Floats

MEMBERSHIP_ATTACKS: dict[str, Callable[[Inquiry], Floats]] = {
    "nearest days": nearest.days,
    "nearest record": nearest.record,
    "matching series": nearest.series,
    "calendar": nearest.calendar,
    "attributes": nearest.attributes,
    "rare values": rare.exact_values,
    "extreme values": rare.extremes,
    "tracing by date": tracing.by_date,
    "tracing by day of study": tracing.by_day_of_study,
    "tracing by statistics": tracing.by_statistics,
    "likelihood": tracing.likelihood,
}
