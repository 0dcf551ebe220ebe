"""Drug screens: the error rate, the power, and scores and speed beside the package `synergy`."""

import os
import resource
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
import pandas as pd

import pleached
from benchmarks.harness import print_table
from benchmarks.tables.screens import DOSES, drug_screen, planted

N_BLOCKS, N_PLANTED = 200, 20
NULLS = {
    "Even noise": {},
    "Plates scaled by N(1, 0.05)": {"plate_spread": 0.05},
    "Noise that grows with the signal": {"noise_kind": "grows with the signal"},
    "Both": {"plate_spread": 0.05, "noise_kind": "grows with the signal"},
    "Noise that grows with the inhibition": {"noise_kind": "grows with the inhibition"},
    "Blocks of unequal noise": {"noise_spread": 0.4},
    "Heavy tails (t with 5 df)": {"tail_df": 5},
    "4 × 4 doses": {"doses": DOSES[[0, 2, 3, 4]]},
}
# Synergy at low doses of both drugs, and as much antagonism at high ones.
OPPOSED = np.zeros((5, 5))
OPPOSED[:2, :2], OPPOSED[3:, 3:] = 1, -1


def confirmed(seed, reference="bliss", **design):
    table = drug_screen(np.random.default_rng(seed), **design)
    findings = pleached.find_synergy(table, reference=reference, n_jobs=1).findings
    return np.array([int(block.block) for block in findings])


def n_with_any(runs, **design):
    return [
        sum(len(confirmed(seed, replicates=count, **design)) > 0 for seed in range(runs))
        for count in (1, 3)
    ]


def rate(runs, rows):
    print_table(
        (f"Null screens with a confirmed block, of {runs}", "No replicates", "3 replicates"),
        ((name, *n_with_any(runs, **design)) for name, design in list(NULLS.items())[rows]),
    )


def references(runs, rows):
    nulls = ("hsa", "hsa"), ("loewe", "loewe"), ("zip", "bliss")
    print_table(
        (f"Reference; null screens with a confirmed block, of {runs}", "No replicates", "3"),
        (
            (reference, *n_with_any(runs, reference=reference, null=null, **NULLS["Both"]))
            for reference, null in nulls[rows]
        ),
    )


def power(runs, rows):
    def row(name, excess, replicates):
        excess = planted(N_BLOCKS, N_PLANTED, excess)
        found = [confirmed(seed, excess=excess, replicates=replicates) for seed in range(runs)]
        true = np.array([(each <= N_PLANTED).sum() for each in found])
        false = np.mean([(each > N_PLANTED).sum() / max(len(each), 1) for each in found])
        return name, replicates, f"{true.mean():.1f}", f"{(true >= 18).mean():.0%}", f"{false:.1%}"

    designs = [("10 points", 10, 3), ("10 points", 10, 1), ("5 points", 5, 3)]
    designs += [("20 points", 20, 1), ("±20 points in two corners", 20 * OPPOSED, 3)]
    print_table(
        ("Excess", "Replicates", "Found, of 20", "Screens with 18 or more", "False discoveries"),
        (row(*design) for design in designs[rows]),
    )


def peer_scores(block, is_inhibition):
    """The mean excess of one block under each of the peer's four models."""
    from synergy.combination import HSA, ZIP, Bliss, Loewe

    means = block.groupby(["conc1", "conc2"], as_index=False).response.mean()
    a, b, response = means.to_numpy().T
    survival = 1 - response / 100 if is_inhibition else response / 100
    models = {"bliss": Bliss(), "hsa": HSA(), "loewe": Loewe(mode="delta_hsa"), "zip": ZIP()}
    with warnings.catch_warnings(action="ignore"):
        return {
            name: 100 * np.nanmean(model.fit(a, b, survival)[a * b > 0])
            for name, model in models.items()
        }


def agreement(runs, rows):
    table = pd.read_csv(Path(os.environ["PLEACHED_DATA"], "interactions/drug_pairs_oneil.csv"))

    def row(block):
        theirs = peer_scores(table[table.block_id == int(block.block)], is_inhibition=True)
        cells = (f"{block.excess[name]:+.1f} ({value:+.1f})" for name, value in theirs.items())
        return " + ".join(block.drugs), *cells, f"{block.q_value:.2g}"

    blocks = pleached.find_synergy(table).blocks
    print_table(("pleached (synergy)", "Bliss", "HSA", "Loewe", "ZIP", "q"), map(row, blocks))


def speed(runs, rows):
    """The whole command on one core, and the peer's four models on 30 of the same blocks."""

    def row(n_blocks, replicates, folder):
        excess = planted(n_blocks, n_blocks // 10, 10)
        table = drug_screen(np.random.default_rng(0), n_blocks, replicates, excess)
        table.to_csv(Path(folder, "screen.csv"), index=False)
        command = [sys.executable, "-m", "pleached", "synergy", "screen.csv", "--jobs", "1"]
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), perf_counter()
        subprocess.run([*command, "--out", "out", "--force", "--quiet"], cwd=folder, check=True)
        seconds, after = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        start = process_time()
        pleached.find_synergy(table, n_jobs=1)
        library = process_time() - start
        some = [block for _, block in table[table.block_id <= 30].groupby("block_id")]
        start = process_time()
        for block in some:
            with suppress(RuntimeError):  # a fit that it gives up costs it only the time so far
                peer_scores(block, is_inhibition=False)
        peer = (process_time() - start) / len(some)
        return (
            f"{n_blocks:,} × {replicates}",
            f"{seconds:.1f} s",
            f"{after.ru_maxrss / 1e6:.2f} GB",
            f"{Path(folder, 'out/report.html').stat().st_size / 1e6:.2f} MB",
            *(f"{1000 * each / n_blocks:.2f} ms" for each in (cpu, library)),
            f"{1000 * peer:.0f} ms",
        )

    warm = drug_screen(np.random.default_rng(0), 1)
    pleached.find_synergy(warm), peer_scores(warm, is_inhibition=False)
    header = "Blocks × replicates", "Command", "Memory", "Report"
    header += "CPU a block: command", "Library", "synergy"
    sizes = [(2, 3), (200, 3), (20_000, 1), (20_000, 3)][rows]
    with TemporaryDirectory() as folder:
        print_table(header, (row(*size, folder) for size in sizes))


def main(part: str = "all", runs: int = 200, first_row: int = 0, n_rows: int = 99):
    for each in (rate, references, power, agreement, speed):
        if part in ("all", each.__name__):
            each(runs, slice(first_row, first_row + n_rows))
            print()
