"""How often each preprocessing option wins when it is tried, on the small checking tables.

harness run benchmarks/corpus.toml
python benchmarks/options.py leaderboards/corpus
"""

import json
import sys

import pandas as pd
from common import print_table
from leaderboard import small_checking_tables

import harness
from harness.space.catalog import Catalog


def options_in(params, stages):
    return {f"{name}: {value}" for name, value in json.loads(params).items() if name in stages}


def challenges(board, stages):
    """A record for each option that a search tried after beginning without it."""
    for _, search in board.trials.dropna(subset="fold").groupby(["family", "fold"]):
        options = search["params"].apply(options_in, stages=stages)
        for option in set.union(*options) - options.iloc[0]:
            own = search[[option in each for each in options]]
            yield {"option": option, "won": own["chosen"].any(), "table": board.folder.name}


if __name__ == "__main__":
    stages = Catalog.load().stages
    boards = (harness.load(name, out=sys.argv[1]) for name in small_checking_tables())
    found = pd.DataFrame([record for board in boards for record in challenges(board, stages)])
    print_table(
        {
            "Option": option,
            "Searches": len(own),
            "Won": f"{own['won'].mean():.0%}",
            "Tables": own["table"].nunique(),
            "Tables with a win": own.query("won")["table"].nunique(),
        }
        for option, own in found.groupby("option")
    )
