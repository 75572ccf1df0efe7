"""`python benchmarks/calibration ASC_DEVKIT CATCCOS PTO_ISA`: the timeline's model against published timings."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from statistics import median, quantiles

sys.path.append(str(Path(__file__).resolve().parents[1]))

import not_modelled
from harness import Scoreboard
from points import Point, on_eight_pes, on_one_chip, rankings
from published import CHIPS_OF_TABLES, KINDS
from split import PARTS


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python benchmarks/calibration", description=__doc__)
    parser.add_argument("asc_devkit", type=Path, help="a checkout of asc-devkit at 0da921b91")
    parser.add_argument("catccos", type=Path, help="a checkout of catccos at e89e2a5")
    parser.add_argument("pto_isa", type=Path, help="a checkout of pto-isa at dd3cb0fb")
    parser.add_argument("--half", choices=PARTS, help="only this part; use `fitted` while you change the model")
    parser.add_argument("--every", type=int, default=12, metavar="N", help="take one in N of the 8-PE shapes (12)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the points")
    parser.add_argument("--plot", type=Path, metavar="PICTURE", help="draw their errors")
    options = parser.parse_args()
    for path in (options.asc_devkit / "examples", options.catccos / "examples", options.pto_isa / "kernels"):
        if not path.is_dir():
            parser.error(f"{path.parent} is no checkout: it has no folder `{path.name}`")
    if options.every < 1:
        parser.error("--every must be at least 1")
    return options


def show_one_chip(points: list[Point], board: Scoreboard) -> None:
    for point in sorted(points):
        times = f"{point.measured:12.1f} {point.modelled:12.1f} {point.ratio:6.2f}"
        print(f"  {point.group:42}{point.case:17}{point.chip:11}{times}  {point.lack or ''}".rstrip())
    factors = [point.factor for point in points if not point.lack]
    detail = f"{sum(factor <= 1.3 for factor in factors)} of {len(factors)} within; median {median(factors):.2f}"
    board.at_most("one chip: the worst factor", max(factors), 1.3, detail)


def show_eight_pes(points: list[Point], board: Scoreboard) -> None:
    for kind in KINDS:
        for name, chip in CHIPS_OF_TABLES.items():
            own = [point for point in points if (point.case, point.chip) == (kind, chip)]
            errors = [100 * abs(point.ratio - 1) for point in own]
            detail = f"{len(own)} rows; 9 in 10 within {quantiles(errors, n=10)[-1]:.0f}%; "
            detail += f"median ratio {median(point.ratio for point in own):.2f}"
            board.at_most(f"eight PEs, {name}, {kind}: the median error in %", median(errors), 25, detail)


def show_rankings(where: str, points: list[Point], board: Scoreboard) -> None:
    pairs = list(rankings(points))
    judged = [pair for pair in pairs if not pair.lack]
    for faster, slower in (wrong := [pair for pair in judged if not pair.agrees]):
        gains = f"{slower.measured / faster.measured:.2f} times; modelled {slower.modelled / faster.modelled:.2f}"
        print(f"  {faster.group}, {faster.shape or faster.chip}: {faster.case} beats {slower.case} {gains}")
    for lack, count in Counter(pair.lack for pair in pairs if pair.lack).items():
        print(f"  {count} pairs turn on {lack}")
    board.at_most(f"{where}: pairs that the model ranks otherwise", len(wrong), 0, f"of {len(judged)}")


def main() -> None:
    options, board = parse(), Scoreboard()
    halves = [options.half] if options.half else list(PARTS)
    points = list(on_one_chip(options.asc_devkit, options.pto_isa, halves))
    points += on_eight_pes(options.catccos, halves, options.every)
    for half in halves:
        print(f"\n# The {half} points: measured and modelled microseconds, and their ratio")
        alone, together = ([each for each in points if each.half == half and bool(each.shape) == has] for has in (0, 1))
        show_one_chip(alone, board)
        if together:  # the fresh points have neither pairs nor rows of eight PEs
            show_rankings("one chip", alone, board)
            show_eight_pes(together, board)
            show_rankings("eight PEs", together, board)
    for sample, (lack, cases) in not_modelled.SAMPLES.items():
        print(f"# Left out: the {cases} cases of {sample}, which turn on {lack}")
    if options.json:
        options.json.write_text(json.dumps({"version": 1, "points": [point._asdict() for point in points]}))
    if options.plot:
        from chart import draw

        draw(points, options.plot)
    board.finish()


if __name__ == "__main__":
    main()
