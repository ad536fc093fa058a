import hashlib
import stat
import weakref
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from rich.console import Console
from typer.testing import CliRunner

import wearaudit
from wearaudit import InputError
from wearaudit.cli import app
from wearaudit.data.study import Table
from wearaudit.report.protection import show_judgement
from wearaudit.workflows.protect import run as run_module
from wearaudit.workflows.protect.tables import TableMaker


def every_byte(folder):
    return b"".join(
        str(p.relative_to(folder)).encode() + (p.read_bytes() if p.is_file() else b"")
        for p in folder.rglob("*")
    )


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    days, hours = (
        table.frame.with_columns(person="subject" + pl.col("person").str.slice(-2))
        for table in wearaudit.simulate(30, 20, hourly=True).tables
    )
    folder = tmp_path_factory.mktemp("study")
    days.with_columns(
        email=pl.col("person") + "@example.org", mood=pl.Series(["=glad", "low"] * 300)
    ).write_csv(folder / "days.csv")
    hours.write_csv(folder / "hours.csv")
    return folder


@pytest.fixture(scope="module")
def protected(source, tmp_path_factory, seeded_draws):
    out = tmp_path_factory.mktemp("protected") / "out"
    with seeded_draws():
        return wearaudit.protect(source, out=out, jobs=1), out


def run(tmp_path, source, recipe, **options):
    (tmp_path / "recipe.toml").write_text(recipe)
    return wearaudit.protect(source, recipe=tmp_path / "recipe.toml", **{"out": tmp_path / "out"} | options)


def test_the_release_meets_the_limit_and_opens_again(protected):
    result, out = protected
    assert (result.released, result.records_are) == (True, "synthetic")
    assert result.scenarios.keys() == {"membership", "copies"}
    assert result.scenarios["membership"].rate <= 0.09 < result.before["known-days"].rate
    assert result.verdict.outcome == "inconclusive"
    again = wearaudit.read(out / "release")
    assert (len(again.people), again.columns, again.identifiers) == (30, ["steps", "calories", "mood"], ())
    assert not [note for note in again.notes if note.lost]
    assert wearaudit.load(out / "results.json") == result


def test_a_synthetic_release_says_so_wherever_it_is_met(protected):
    result, out = protected
    assert "synthetic" in (out / "release/README.md").read_text().splitlines()[0].lower()
    page = (out / "report.html").read_text()
    assert page.index("Synthetic release") < page.index("<h1>")
    assert "No record is anyone" in page
    assert "Summary for sign-off" in page
    console = Console(record=True, width=200)
    show_judgement(console, result)
    assert "Synthetic release" in console.export_text()
    assert "wearaudit verify" in repr(wearaudit.audit(out / "release", scenario="took-part"))


def test_verify_agrees_with_the_report(protected, source):
    result, out = protected
    verified = wearaudit.verify(out / "release", original=source, key=out / "private/key.csv")
    assert verified.scenarios["copies"] == result.scenarios["copies"]
    assert (verified.before, verified.checksums) == (result.before, result.checksums)
    assert verified.utility.analyses == result.utility.analyses


def test_the_reported_figure_is_not_the_one_that_chose_the_recipe(source, tmp_path, monkeypatch):
    judged = []
    judge = run_module.judge
    monkeypatch.setattr(run_module, "judge", lambda *given: judged.append(1) or judge(*given))
    monkeypatch.setattr(run_module, "_is_safe", lambda *_: False)
    result = wearaudit.protect(source / "days.csv", out=tmp_path / "out")
    assert (len(judged), result.released) == (1, False)


@pytest.mark.parametrize("command", ["protect", "verify"])
def test_no_table_is_held_while_the_attacks_run(tmp_path, monkeypatch, command):
    wearaudit.simulate(12, 40).tables[0].frame.write_csv(path := tmp_path / "days.csv")
    tables, held = [], {}

    def watched(table, frame, step):
        vars(table).update(frame=frame, step=step)
        tables.append(weakref.ref(table))

    def progress(label, done, total):
        if label in ("Trying other-days", "Trying membership", "Trying copies") and (done, total) == (0, 1):
            held[label] = max([held.get(label, 0), *(table().frame.height for table in tables if table())])

    monkeypatch.setattr(Table, "__init__", watched)
    if command == "protect":
        wearaudit.protect(path, out=tmp_path / "out", pick=1, jobs=1, progress=progress)
    else:
        wearaudit.verify(path, original=path, jobs=1, progress=progress)
    assert len(held) == 3
    assert 12 <= max(held.values()) <= 12 * 5


def test_a_large_study_is_searched_on_a_sample_and_released_whole(tmp_path, monkeypatch, seeded_draws):
    monkeypatch.setattr("wearaudit.scenarios.rounds.MAX_RELEASED", 60)
    monkeypatch.setattr("wearaudit.utility.frames.MOST_VALUES", 1)
    monkeypatch.setattr("wearaudit.utility.frames.FEWEST_SAMPLED", 80)
    monkeypatch.setattr("wearaudit.workflows.protect.search.FEW_PEOPLE", 50)
    made, make = [], TableMaker.make
    monkeypatch.setattr(TableMaker, "make", lambda *given: made.append(make(*given)) or made[-1])
    with seeded_draws():
        result = wearaudit.protect(wearaudit.simulate(200, 10), out=tmp_path / "out", jobs=1)
    sizes = [len(one.release.study.people) for one in made]
    assert (sizes[0], sizes.count(200), sorted(set(sizes))) == (80, 1, [48, 80, 200])
    assert (result.released, result.records, result.scenarios["copies"].targets) == (True, 200, 200)
    assert next(a for a in result.frontier[1].analyses if a.name == "sample size").sound
    assert any("a random 80 of the 200 people" in note.text for note in result.notes)


def test_no_byte_of_the_release_or_report_holds_an_id(protected):
    _, out = protected
    shared = (
        every_byte(out / "release") + (out / "report.html").read_bytes() + (out / "results.json").read_bytes()
    )
    assert not [n for n in range(1, 31) if f"subject{n:02}".encode() in shared]
    assert b"example.org" not in shared
    assert b",=glad" not in shared


def test_the_private_part_is_the_owners_alone(protected):
    _, out = protected
    modes = {
        path.name: stat.S_IMODE(path.stat().st_mode)
        for path in [out / "private", *(out / "private").iterdir()]
    }
    assert modes == {"private": 0o700, "key.csv": 0o600, "recipe.toml": 0o600}
    key = pl.read_csv(out / "private/key.csv")
    assert key["pseudonym"].to_list() == wearaudit.read(out / "release").people
    assert not key["person"].count()


def test_every_column_has_a_fate_and_every_file_a_checksum(protected):
    result, out = protected
    fates = {fate.column: fate.fate for fate in result.fates}
    assert fates["steps"] == "released by day and hour"
    assert fates.keys() == {"steps", "calories", "mood", "email"}
    assert result.checksums == {
        p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in (out / "release").iterdir()
    }


def test_the_stored_recipe_runs_again_with_new_draws(protected, source, tmp_path):
    first, out = protected
    again = wearaudit.protect(
        source,
        recipe=out / "private/recipe.toml",
        out=tmp_path / "out",
        format="parquet",
        accept_risk="a test",
    )
    assert again.chosen.steps == first.chosen.steps
    assert list((tmp_path / "out/release").glob("*.parquet"))
    assert not set(wearaudit.read(tmp_path / "out/release").people) & set(
        wearaudit.read(out / "release").people
    )


def test_nothing_is_overwritten_and_inputs_stay_as_they_are(protected, source):
    _, out = protected
    before = every_byte(out), every_byte(source)
    for attempt in (
        lambda: wearaudit.protect(source, out=out),
        lambda: wearaudit.audit(source, out=out),
        lambda: wearaudit.protect(source, out=source / "new"),
    ):
        with pytest.raises(InputError, match="`out`"):
            attempt()
    assert (every_byte(out), every_byte(source)) == before


def test_an_interrupted_run_leaves_nothing(source, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(TableMaker, "fates", interrupt)  # after the data are on disk
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, source, "")
    assert [path.name for path in tmp_path.iterdir()] == ["recipe.toml"]


def test_a_risky_release_needs_a_reason(source, tmp_path):
    recipe = '[[step]]\nuse = "round"\nto = { steps = 1000 }'
    assert not run(tmp_path, source, recipe).released
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"report.html", "results.json"}
    result = run(tmp_path, source, recipe, accept_risk="Under <contract>", drop="mood")
    assert (result.released, result.verdict.outcome) == (True, "exceeds")
    assert "Under &lt;contract&gt;" in (tmp_path / "out/report.html").read_text()
    released = wearaudit.read(tmp_path / "out/release").tables[0].frame
    assert (released.columns[2:], set(released["steps"] % 1000)) == (["steps", "calories"], {0})


def test_a_column_that_spells_out_ids_is_withheld(tmp_path):
    frame = wearaudit.simulate(6, 4).tables[0].frame.with_columns(person="S" + pl.col("person").str.slice(-1))
    result = run(tmp_path, frame.with_columns(band="left_" + pl.col("person")), "", accept_risk="a test")
    assert "band" in {fate.column for fate in result.fates if not fate.fate.startswith("released")}
    assert b"left_" not in every_byte(tmp_path / "out/release")


def test_the_command_says_when_nothing_can_pass(tmp_path):
    wearaudit.simulate(4, 10).tables[0].frame.write_csv(tmp_path / "few.csv")
    result = CliRunner().invoke(app, ["protect", str(tmp_path / "few.csv"), "--out", str(tmp_path / "out")])
    assert (result.exit_code, (tmp_path / "out/release").exists()) == (1, False)
    assert "No recipe that was tried is safe" in " ".join(result.output.split())


def test_the_report_of_a_release_that_was_sent_off_is_not_replaced(protected, source, tmp_path):
    for name in "report.html", "results.json":
        (tmp_path / name).write_bytes((protected[1] / name).read_bytes())
    with pytest.raises(InputError, match="report of a release"):
        wearaudit.audit(source, out=tmp_path)


def test_a_large_study_stops_at_the_first_useful_family(tmp_path, monkeypatch, seeded_draws):
    monkeypatch.setattr("wearaudit.workflows.protect.search.FEW_PEOPLE", 50)
    with seeded_draws():
        result = wearaudit.protect(wearaudit.simulate(200, 10), out=tmp_path / "out", jobs=1)
    assert (result.released, [trial.family for trial in result.frontier]) == (
        True,
        ["unprotected", "redrawing"],
    )


def test_a_dry_run_lists_three_recipes(source):
    result = wearaudit.protect(source / "days.csv", dry_run=True, keep="steps", label="mood")
    assert len({trial.family for trial in result.shortlist}) == 3
    assert (result.released, result.scenarios) == (False, {})


def test_the_adapted_attacker_catches_what_fools_the_unaware_one(tmp_path):
    # Each person's swings are their own, in proportion to a baseline that says nothing about them.
    rng = np.random.default_rng(0)
    swings = 1 + np.geomspace(0.002, 0.3, 30).repeat(200) * rng.uniform(-1, 1, 6_000)
    frame = (
        wearaudit.simulate(30, 200)
        .tables[0]
        .frame.select("person", "time", calories=swings * rng.uniform(1_000, 9_000, 30).repeat(200))
    )
    attempts = run(tmp_path, frame, 'step = [{ use = "remove-baseline" }]').scenarios["other-days"].attempts
    rates = {a.attacker: a.rate for a in attempts if (a.attack, a.known) == ("likelihood", "all")}
    assert rates[None] < 0.09
    assert rates["adapted"] > 0.2


@pytest.mark.parametrize("step", ['use = "rotate-pseudonyms", days = 7', 'use = "suppress", share = 0.5'])
def test_bookkeeping_does_not_lower_the_risk(source, tmp_path, step):
    assert run(tmp_path, source, f"step = [{{ {step} }}]").scenarios["known-days"].rate > 0.99


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ('step = [{ use = "magic" }]', "magic"),
        ('step = [{ use = "noise", scale = -1 }]', "scale"),
        ('step = [{ use = "round", to = { mood = 1 } }]', "mood"),
        ('step = [{ use = "rotate-axes" }]', "signals"),
        ('step = [{ use = "clip", bounds = { steps = [9, 1] } }]', "lower one first"),
        ("version = 2", "version"),
    ],
)
def test_a_faulty_recipe_is_explained(source, tmp_path, recipe, cause):
    with pytest.raises(InputError, match=cause):
        run(tmp_path, source, recipe)
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def recordings():
    study = wearaudit.simulate_signals(5, 3)
    tagged = (
        replace(r, person=r.person.replace("simulated-", "wearer0"), tags=(r.start + 90,))
        for r in study.recordings
    )
    return replace(study, recordings=tuple(tagged))


def test_raw_signals_open_again_with_their_tags_and_sessions(recordings, tmp_path):
    recipe = 'step = [{ use = "rotate-axes" }, { use = "drop-channels", channels = ["temp"] }, { use = "reset-clock" }]'
    result = run(tmp_path, recordings, recipe, accept_risk="a test")
    assert {"activity level", "heart rate"} <= {a.name for a in result.chosen.analyses if a.sound}
    again = wearaudit.read(tmp_path / "out/release")
    assert (len(again.people), set(again.channels)) == (5, {"acc", "ppg", "eda"})
    assert {(r.session, r.tags[0] - r.start) for r in again.recordings} == {("visit 1", 90), ("visit 2", 90)}
    assert len({r.start for r in again.recordings}) == 2
    key = dict(pl.read_csv(tmp_path / "out/private/key.csv").select("person", "pseudonym").iter_rows())
    released = next(r for r in again.recordings if r.person == key["wearer01"]).load()
    lengths = [
        np.linalg.norm(signals["acc"].values, axis=1)
        for signals in (recordings.recordings[0].load(), released)
    ]
    np.testing.assert_allclose(*lengths, atol=1e-3)
    assert b"wearer" not in every_byte(tmp_path / "out/release")


def test_a_search_on_signals_tries_raw_signals_and_summaries(recordings, tmp_path):
    result = wearaudit.protect(recordings, out=tmp_path / "out", label="session", accept_risk="a test")
    assert (result.records, result.scenarios["membership"].rate > 0.09) == (5, True)
    assert {trial.family for trial in result.frontier} >= {"unprotected", "raw signals", "summaries"}
