"""How far shortlists and sampled targets move each rate, at a size where every pair can also be scored."""

import wearaudit
from wearaudit.data.simulate import MEASURES
from wearaudit.risk import linking

STUDIES = (3_000, 80, 2, 1), (3_000, 80, 8, 1), (3_000, 80, 2, 0), (2_000, 365, 2, 1), (6_000, 30, 3, 1.3)


def rates(study):
    result = wearaudit.audit(study, scenario="other-days,everyone")
    return {
        (name, a.attack, a.split, a.known): a.rate for name, s in result.scenarios.items() for a in s.attempts
    }


def main():
    print(
        "| People | Days | Columns | `distinct` | Highest rate | Largest change | In |"
        + "\n"
        + "|---" * 7
        + "|"
    )
    for people, days, columns, distinct in STUDIES:
        study = wearaudit.simulate(people, days, columns=MEASURES[:columns], distinct=distinct, seed=11)
        short = rates(study)
        limits = linking.FULL_CELLS, linking.MAX_TARGETS
        linking.FULL_CELLS = linking.MAX_TARGETS = 1 << 60
        full = rates(study)
        linking.FULL_CELLS, linking.MAX_TARGETS = limits
        worst = max(full, key=lambda key: abs(short[key] - full[key]))
        cells = f"{max(full.values()):.3f} | {short[worst] - full[worst]:+.3f} | {', '.join(worst)}"
        print(f"| {people:,} | {days} | {columns} | {distinct} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
