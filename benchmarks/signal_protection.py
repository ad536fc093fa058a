"""What each recipe for signals costs and gains on hongn's recordings, for predicting the session."""

from common import public_data

import wearaudit

SUMMARIES, RESET = {"use": "summarise"}, {"use": "reset-clock"}
RECIPES = {
    "Summaries": [SUMMARIES, RESET],
    "Normalised summaries": [SUMMARIES, {"use": "normalise"}, RESET],
    "With noise of 1": [SUMMARIES, {"use": "normalise"}, {"use": "signal-noise", "scale": 1}, RESET],
}


def main():
    study = wearaudit.read(public_data() / "hongn")
    print("| Recipe | Worst rate, membership aside | Loss | Predicting the session |\n|---|---|---|---|")
    for name, steps in RECIPES.items():
        trial = wearaudit.protect(
            study, records="real", recipe={"step": steps}, label="session", dry_run=True
        ).chosen
        (predicting,) = (analysis.detail for analysis in trial.analyses if analysis.requested)
        print(f"| {name} | {trial.risk:.2f} | {trial.loss:.2f} | {predicting} |", flush=True)


if __name__ == "__main__":
    main()
