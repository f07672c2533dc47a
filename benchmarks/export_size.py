"""What tables cost: data against an evenly sampled grid, and code and instructions on Cortex-M.

Run from the checkout: python -m benchmarks.export_size [--quick]
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import soakcal
from tests.exporter.firmware import CORES, CortexM, data_bytes, run
from tests.exporter.lots import random_lot, random_points
from tests.exporter.sampled_grid import smallest_sampled_grid


def against_a_sampled_grid(lot, folder):
    """Ours counts the header, the pointer and the evaluator's constants. The grid's, only values."""
    for budget in (0.01, 0.02):
        sizes = []
        for unit in lot.units:
            soakcal.export(lot, "c-float", folder, max_error=budget, units=[unit.serial])
            run("gcc", "-O2", "-c", "soakcal.c", "soakcal_tables.c", cwd=folder)
            ours = sum(data_bytes(path) for path in folder.glob("*.o"))
            sizes.append((ours, smallest_sampled_grid(unit, budget)))
        ours, theirs = np.array(sizes).T
        ratios = theirs / ours
        print(
            f"Budget {budget} %: median {np.median(ours):.0f} bytes against {np.median(theirs):.0f}; "
            f"{np.median(ratios):.1f} times smaller (from {ratios.min():.1f} to {ratios.max():.1f}; "
            f"{(ratios >= 2.5).sum()} of {len(ratios)} units reach 2.5)"
        )


def on_cortex_m(lot, folder):
    unit = lot.units[0]
    _, temperature, output = random_points(unit, 100)
    print("Core        Target   Shape  Code with libgcc  Data  Instructions per call (gcc -Os)")
    for core, target, shape in product(CORES, ("c-float", "c-fixed"), ("rows", "grid")):
        soakcal.export(lot, target, folder, shape=shape, units=[unit.serial])
        chip = CortexM(folder, core)
        chip.count_instructions()
        chip.apply(0, chip.inputs(output, temperature))
        code, data = chip.sizes[".text"], chip.sizes[".rodata"]
        print(f"{core:11} {target}  {shape}   {code:<17} {data:<5} {chip.instructions / 100:.0f}")


def main():
    lot = random_lot(4 if "--quick" in sys.argv else 50, seed=200, corner=False)
    with tempfile.TemporaryDirectory() as folder:
        against_a_sampled_grid(lot, Path(folder))
        on_cortex_m(lot, Path(folder))


if __name__ == "__main__":
    main()
