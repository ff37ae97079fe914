"""How many families may be the best, on average, in a folder of runs.

    python benchmarks/set_sizes.py FOLDER

It reads each dataset's latest run and fits nothing.
"""

import sys
from pathlib import Path

import pandas as pd
from common import print_table

import harness

BANDS = {"Under 1,000": 0, "1,000 to 4,999": 1000, "5,000 and more": 5000}


def measure(board):
    starred = board.comparisons().query("tied")
    return {
        "rows": board.metadata["rows"],
        "families": len(board.ranked),
        "starred": len(starred),
        "behind": -starred["difference"].min(),
    }


def summary(band, runs):
    return {
        "Rows": band,
        "Tables": len(runs),
        "Families": f"{runs['families'].mean():.1f}",
        "May be the best": f"{runs['starred'].mean():.2f}",
        "Undecided tables": (runs["starred"] == runs["families"]).sum(),
        "The last of them is behind by": f"{runs['behind'].mean():.3f}",
    }


if __name__ == "__main__":
    out = Path(sys.argv[1])
    names = sorted({path.parents[1].name for path in out.glob("[!.]*/*/leaderboard.parquet")})
    runs = pd.DataFrame(measure(harness.load(name, out=out)) for name in names)
    bands = pd.cut(runs["rows"], [*BANDS.values(), float("inf")], right=False, labels=list(BANDS))
    print_table(summary(*each) for each in [*runs.groupby(bands, observed=True), ("All", runs)])
