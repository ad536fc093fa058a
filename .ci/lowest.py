"""Print pyproject.toml's lower bounds as pins, for pip's --constraint."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for group in project["dependencies"], *project["optional-dependencies"].values():
    for requirement in group:
        if ">=" not in requirement:
            raise SystemExit(f"{requirement} has no lower bound.")
        print(requirement.replace(">=", "=="))
