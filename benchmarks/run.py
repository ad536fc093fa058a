"""Run every benchmark in turn, or those that are named. Each prints its own tables."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = {
    "commands": [],
    "features": [],
    "machinery": [],
    "reading": [],
    "apple": [],
    "vendors": [],
    "pulse": [],
    "eda": [],
    "recurrence": [],
    "gestures": [],
    "fitness": ["--loop-trials", "50"],
    "linkage": [],
    "signal_linkage": [],
    "intervals": [],
    "shortcuts": [],
    "population": [],
    "membership": [],
    "planted_faults": [],
    "synthesis": [],
    "utility": [],
    "signal_protection": [],
    "real_records": [],
    "physiogait_speed": [],
}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"Unknown: {', '.join(unknown)}. The benchmarks are: {', '.join(BENCHMARKS)}.")
    failed = []
    for name in names or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run(
            [sys.executable, Path(__file__).with_name(f"{name}.py"), *BENCHMARKS[name]]
        ).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
