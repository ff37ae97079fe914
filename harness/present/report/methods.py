"""What was done, fit for a paper. Every sentence comes from the run's own record."""

import json
import re
from collections import Counter, defaultdict

import pandas as pd

from harness.present import standings
from harness.present.report.examiner import Examiner
from harness.present.report.spaces import untuned_families
from harness.present.report.wording import counted, for_others, listed, quote, ranged, sentences
from harness.store.stored import StoredRun

SPARSE = "sparse-matrix"
KINDS = {"ordinal": "ordered", "text": "free-text"}
FORMS = {"sparse": SPARSE, "tags": "tag"}
# Why a column was left out, where the record has the option that did it.
OPTIONS = {
    "--group": "used to group the rows",
    "--time": "used to order the rows",
    "--weight": "used to weigh the rows",
    "--fold-column": "used to give the folds",
    "--split-column": "used to give the split",
}
SAMPLERS = {
    "opening": "from a fixed list of opening candidates",
    "tpe": "from Optuna's TPE sampler",
    "grid": "from a grid",
}
NAMED_SAMPLERS = {"random": "random", "qmc": "quasi-Monte Carlo", "gp": "Gaussian-process"}
# A run has these facts in its notes alone, which are worded for a console.
NOTED = {
    r"Left out ([\d,]+) rows? with a blank label": "Rows without a label ({}) were left out.",
    r"Left out ([\d,]+) rows? with a weight of 0": "Rows with a weight of 0 ({}) were left out.",
    r"([\d,]+) rows are copies; each stays": "Copies of other rows ({}) stayed in the fold of "
    "their original.",
    r"(\d+%) of the test rows are copies": "Some rows of the test set ({}) were copies of "
    "training rows.",
    r"In [a-z ]+, ([\d,]+) scored rows have a copy": "Some scored rows ({}) had a copy "
    "among the training rows.",
}


def paragraphs(run: StoredRun, examiner: Examiner) -> list[str]:
    versions = listed((f"{n} {version}" for n, version in run.metadata["versions"].items()), 99)
    software = f"The software was {versions}."
    if not run.ranked:
        return [_data(run, examiner), sentences(*_failures(run), software)]
    return [
        _data(run, examiner),
        sentences(_design(run), *_failures(run), *_search(run), *examiner.finishing()),
        sentences(
            _scoring(run, examiner),
            _own_metric(run),
            _weights(run),
            standings.methods_sentence(run),
            _test_set(run),
            software,
        ),
    ]


def _columns_used(run: StoredRun) -> Counter[str]:
    """How many columns of each kind the models were given."""
    schema = run.metadata["schema"]
    used = (role for role in schema["roles"] if not role["reason"])
    kinds = [FORMS.get(r.get("form")) or KINDS.get(r["kind"], r["kind"]) for r in used]
    return Counter(kinds + ["constructed" for _ in schema["features"]])


def inputs(run: StoredRun, by_kind: bool = False) -> str:
    used = _columns_used(run)
    if list(used) == [SPARSE]:
        return "a sparse matrix"
    kinds = listed(f"{count:,} {kind}" for kind, count in used.items())
    return f"{kinds if by_kind else f'{used.total():,}'} column{'s' * (used.total() != 1)}"


def _data(run: StoredRun, examiner: Examiner) -> str:
    noted = [
        sentence.format(found[1])
        for pattern, sentence in NOTED.items()
        for note in run.metadata["notes"]
        if (found := re.match(pattern, note))
    ]
    return sentences(
        f"The task was to predict {examiner.predicted()} from {inputs(run, by_kind=True)}, "
        f"on the {run.metadata['rows']:,} labelled rows of {run.name}.",
        _left_out(run),
        *noted,
    )


def _left_out(run: StoredRun) -> str:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for role in run.metadata["schema"]["roles"]:
        if reason := role["reason"]:
            words = OPTIONS.get(reason, "by choice") if reason.startswith("--") else reason
            by_reason[for_others(words)].append(quote(role["name"]))
    parts = [f"{listed(names, 10)} ({reason})" for reason, names in by_reason.items()]
    return f"Not given to the models: {'; '.join(parts)}." if parts else ""


def _design(run: StoredRun) -> str:
    families = counted(len(run.ranked), "model family", "model families")
    return (
        f"We evaluated {families} ({listed(run.ranked, 99)}) on {run.splitting}, "
        f"with seed {run.settings.seed}."
    )


def _failures(run: StoredRun) -> list[str]:
    words = {"failed": "failed", "skipped": "could not be applied"}
    unscored = run.table[run.table["status"] != "ok"].groupby("status")["family"]
    return [f"No score is given for {listed(n)}, which {words[status]}." for status, n in unscored]


def _search(run: StoredRun) -> list[str]:
    as_given = untuned_families(run)
    tuned = [name for name in run.ranked if name not in as_given]
    untouched = [f"We scored {listed(as_given)} as given, without tuning."] if as_given else []
    return untouched + (_tuning(run, tuned) if tuned else [])


def _tuning(run: StoredRun, families: list[str]) -> list[str]:
    trials = run.trials[run.trials["family"].isin(families)]
    outer = trials.dropna(subset="fold").groupby(["family", "repeat", "fold"])
    if outer.ngroups == 0:
        return ["There were too few rows to tune on, so each family used its first candidate."]
    is_partial = outer.ngroups < run.folds["family"].isin(families).sum()
    where = "the training rows" if run.settings.split_column else "each outer training set"
    whose = "a family's" if families == run.ranked else "each other family's"
    settings = run.table.loc[run.table["family"].isin(families), "settings"].dropna()
    return [
        f"Within {where}, {whose} preprocessing and parameters were chosen "
        f"together in {ranged(outer.size(), 'trial')} on "
        f"{ranged(outer['inner_folds'].max(), 'inner fold')}.",
        f"A family's largest search compared {ranged(settings, 'setting')}."
        if settings.size
        else "",
        "Sets with too few rows to tune on used the first candidate." if is_partial else "",
        _time_limit(run),
        _proposals(run, trials),
        *_shortcuts(trials[trials["state"] != "failed"]),
    ]


def _time_limit(run: StoredRun) -> str:
    limit = run.settings.time_limit
    return f"The run had a time limit of {limit:g} seconds." if limit else ""


def _proposals(run: StoredRun, trials: pd.DataFrame) -> str:
    if run.settings.exhaustive:
        return "The trials were the points of a grid."
    counts = trials["sampler"].value_counts()
    parts = [
        f"{n:,} came {SAMPLERS.get(name) or _chosen_sampler(run)}" for name, n in counts.items()
    ]
    return f"Of {counted(len(trials), 'trial')} in all, {listed(parts)}." if parts else ""


def _chosen_sampler(run: StoredRun) -> str:
    """One that was given as an object is recorded by the name of its class."""
    name = run.settings.sampler
    if name in NAMED_SAMPLERS:
        return f"from Optuna's {NAMED_SAMPLERS[name]} sampler"
    return f"from a sampler of the class {name}"


def _shortcuts(trials: pd.DataFrame) -> list[str]:
    searches = trials.groupby(["family", "repeat", "fold"], dropna=False)
    is_short = trials["inner_folds"] < searches["inner_folds"].transform("max")
    stopped = int((is_short & (trials["state"] == "pruned")).sum())
    rough = trials["family"][trials.apply(_is_rough, axis=1)].unique()
    shortcuts = [json.loads(text)["shortcut"] or {} for text in trials["search"]]
    samples = pd.Series([each.get("sample") for each in shortcuts]).dropna()
    found = []
    if stopped:
        found.append(
            f"We stopped {counted(stopped, 'trial')} early, as no better than the best so far."
        )
    if rough.size:
        found.append(f"Trials of {listed(rough)} were compared at a reduced ensemble size.")
    stand_ins = [each.get("stand_in") for each in shortcuts]
    for library, families in trials["family"].groupby(pd.Series(stand_ins, trials.index)):
        found.append(
            f"In those of {listed(families.unique())}, {library} grew the trees; every held-out "
            "score is of the named estimator itself."
        )
    if samples.size:
        which = "Trials" if samples.size == len(trials) else "Some trials"
        found.append(f"{which} were fitted on samples of up to {ranged(samples, 'training row')}.")
    return found


def _is_rough(trial: pd.Series) -> bool:
    if pd.notna(trial["is_rough"]):
        return bool(trial["is_rough"])
    # Format 1 does not say, but shows it: what was fitted differs from what it stood for.
    shortcut = json.loads(trial["search"])["shortcut"]
    meant = json.loads(trial["recipe"])["model"]["params"] | json.loads(trial["sweep"])[0]["params"]
    return bool(shortcut) and meant != meant | shortcut["grid"][0]


def _own_metric(run: StoredRun) -> str:
    metric = run.metric
    if not metric.code:
        return ""
    if metric.code == metric.name == run.metadata["metric"]["code"]:
        return "The metric is scikit-learn's scorer of that name; higher is better."
    columns = (
        f", which also reads {listed(map(quote, metric.columns), 5)}" if metric.columns else ""
    )
    better = "lower" if metric.is_lower_better else "higher"
    return f"We supplied the metric ({metric.meaning}){columns}; {better} is better."


def _weights(run: StoredRun) -> str:
    if run.target.weight is None:
        return ""
    without = [name for name in run.ranked if "weights" not in json.loads(run.row(name)["recipe"])]
    return sentences(
        f"Rows were weighted by {quote(run.target.weight.column)} in every score"
        f"{'' if without == run.ranked else ' and in training'}.",
        f"As {listed(without)} cannot take weights, training there was unweighted."
        if without
        else "",
    )


def _test_set(run: StoredRun) -> str:
    if not (rows := run.metadata.get("test_rows")):
        return ""
    failed = list(run.table["family"][run.table["test_reason"].notna()])
    return sentences(
        f"After the search, each final pipeline was scored once on a separate test set of "
        f"{counted(rows, 'row')}, on which neither the ranking nor any other choice depends.",
        f"That failed for {listed(failed)}." if failed else "",
    )


def _scoring(run: StoredRun, examiner: Examiner) -> str:
    folds = run.folds["family"].eq(run.ranked[0]).sum()
    metric = examiner.metric_name()
    if folds == 1:
        return (
            "Each chosen pipeline was refitted on all of the training rows and scored once on the "
            f"{'held-out' if run.metadata.get('test_rows') else 'test'} rows, by {metric}."
        )
    has_final_search = run.trials["fold"].hasnans
    return sentences(
        "Each chosen pipeline was refitted on its outer training set and scored once on the fold "
        f"left out. A family's score is the mean over the {folds} outer folds of {metric}.",
        "One more search, on all rows, chose each final pipeline." if has_final_search else "",
    )
