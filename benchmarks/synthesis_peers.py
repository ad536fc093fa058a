"""Make a peer's release of a table: synthesis_peers.py argn|par IN.csv OUT.csv. Prints the CPU seconds it took.

It runs in an environment of the peers' own, without wearaudit. The table has `person`, `date` and numbers.
"""

import sys
import time

import pandas as pd

ARGN_MINUTES = 5  # of training at most; it stops earlier when its validation loss does
PAR_EPOCHS = 128  # its default


def argn(table):
    from mostlyai.engine import TabularARGN

    model = TabularARGN(
        tgt_context_key="person", max_training_time=ARGN_MINUTES, device="cpu", random_state=0
    )
    return lambda: model.fit(table).sample(n_samples=table["person"].nunique())


def par(table):
    from sdv.metadata import Metadata
    from sdv.sequential import PARSynthesizer

    kinds = dict.fromkeys(table.columns, "numerical") | {"person": "id", "date": "datetime"}
    columns = {name: {"sdtype": kind} for name, kind in kinds.items()}
    described = {"columns": columns, "sequence_key": "person", "sequence_index": "date"}
    model = PARSynthesizer(
        Metadata.load_from_dict({"tables": {"days": described}}), epochs=PAR_EPOCHS, cuda=False
    )

    def release():
        model.fit({"days": table})
        drawn = model.sample_sequences(table["person"].nunique())
        return drawn["days"] if isinstance(drawn, dict) else drawn

    return release


if __name__ == "__main__":
    peer, source, target = sys.argv[1:]
    make = {"argn": argn, "par": par}[peer](pd.read_csv(source, dtype={"person": str}, parse_dates=["date"]))
    start = time.process_time()
    make().to_csv(target, index=False)
    print(time.process_time() - start)
