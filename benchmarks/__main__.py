"""Time structlearn beside its peers, and print ratios and peak memory. See docs/speed.md."""

import argparse
import sys
from pathlib import Path

from benchmarks import cuts, learning, masters, photos, scaling, systems
from benchmarks.learning import Contender
from structlearn.datasets import load_folders

PARTS = ["cuts", "learning", "masters", "photos", "scaling", "systems"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--iseg", type=Path, help="the iseg folder; without it, no photos are used")
    parser.add_argument("--reference", type=Path, help="the reference solver's Python file")
    parser.add_argument("--dlib", metavar="PYTHON", help="an interpreter that has dlib")
    parser.add_argument("--pystruct", metavar="PYTHON", help="an interpreter that has pystruct")
    parser.add_argument("--limit", type=int, default=30, help="seconds before a peer is stopped")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    peers, iseg, seed = {}, options.iseg, options.seed
    if options.reference:
        peers["reference"] = Contender(sys.executable, [str(options.reference.resolve())])
    if options.dlib:
        peers["dlib"] = Contender(options.dlib, ["10", "40"])
    if options.pystruct:
        peers["pystruct"] = Contender(options.pystruct, ["3", "10"])
    data = iseg and load_folders(iseg / "images", iseg / "images-gt", iseg / "images-labels")

    if "cuts" in options.only:
        cuts.run(iseg and iseg / "images", seed)
    if "learning" in options.only:
        learning.run(data, seed, peers, options.limit)
    if "masters" in options.only:
        masters.run(seed)
    if "photos" in options.only and data:
        photos.run(data, seed)
    if "scaling" in options.only:
        scaling.run(seed)
    if "systems" in options.only and data:
        systems.run(data, seed)


if __name__ == "__main__":
    main()
