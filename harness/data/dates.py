"""Choose what each column of dates gives: its parts, its position in time, and gaps to others."""

from dataclasses import replace

import pandas as pd

from harness.base.arrays import Ints
from harness.data import spelling
from harness.data.roles import Role
from harness.portable.cells import parse_dates

MOST_PAIRED = 5  # with more dates, each is compared with only two others
ADVANCING = 0.5  # rank correlation with the order in which rows are scored


def with_date_features(
    roles: list[Role], table: pd.DataFrame, order: Ints | None, keep: list[str]
) -> list[Role]:
    """`order` ranks the rows where later ones are scored by models of earlier ones.

    A date that advances with it gives no position: every scored row would lie beyond training,
    where a tree repeats its last few rows and a line runs away.
    """
    dates = {
        r.name: parse_dates(table[r.name], r.spelling).dt.as_unit("us")
        for r in roles
        if r.kind == "date"
    }
    earliest_first = sorted(dates, key=lambda name: dates[name].median())

    def settled(role: Role) -> Role:
        moments, earlier = dates[role.name], earliest_first[: earliest_first.index(role.name)]
        if len(dates) > MOST_PAIRED:
            earlier = list(dict.fromkeys(earlier[:1] + earlier[-1:]))
        since = tuple(name for name in earlier if (moments - dates[name]).nunique() > 1)
        parts = _parts(moments.dropna())
        if role.name in keep or not _advances(moments, order):
            parts += ("position",)
        return replace(role, parts=parts, since=since, last_year=spelling.last_year(moments))

    return [settled(role) if role.name in dates else role for role in roles]


def _parts(moments: pd.Series) -> tuple[str, ...]:
    """Months have no weekday, and days no hour."""
    if moments.dt.hour.nunique() > 1:
        return "month", "weekday", "weekend", "hour"
    is_monthly = moments.dt.is_month_start.all() or moments.dt.is_month_end.all()
    return ("month",) if is_monthly else ("month", "weekday", "weekend")


def _advances(moments: pd.Series, order: Ints | None) -> bool:
    if order is None:
        return False
    ranks = pd.DataFrame({"date": moments.rank().to_numpy(), "order": order})
    return bool(ranks.corr().iloc[0, 1] > ADVANCING)
