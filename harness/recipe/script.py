"""A recipe as a script that needs nothing from harness."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from harness.base.calls import Node, encode, paths_in
from harness.base.versions import packages_of
from harness.config.paths import NAMED_SOURCES
from harness.data.read import READERS, Source, code_page_of
from harness.data.schema import Schema
from harness.portable import columns, readers, saving
from harness.recipe.recipe import Recipe, pipeline_call
from harness.recipe.registry import Registry
from harness.recipe.source import INDENT, WIDTH, Code, SourceWriter
from harness.tasks.fitting import estimators_for

TEMPLATE = '''\
"""{description}

    python best.py                       train on {rows}, and save the model
    python best.py new.csv -o out.csv    and then score a file saved like the training file

{written_for}
"""

{imports}

{constants}


{build_pipeline}


def read_table(path):
{read_table}


def load_data(path=DATA):
    table = {table}
    column = table[TARGET]
    y = {labels}
    return table.loc[y.index].drop(columns=TARGET), y


def score(model, table):
    return table.filter(IDENTIFIERS).join({answers}(model, table))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\\n")[0])
    parser.add_argument("new", nargs="?", help="a file to score")
    parser.add_argument("-o", "--output", default="predictions.csv")
    parser.add_argument("--data", default=DATA, help="the training data")
    parser.add_argument("--model", default=Path(__file__).with_suffix(".pkl")){refit_option}
    args = parser.parse_args()

    try:
        written = [args.model, args.output] if args.new else [args.model]
        refuse_overwriting(written, [__file__, DATA, args.data, args.new])
        X, y = load_data(args.data){hold_out}
        with threadpool_limits(1):  # more threads can change the last digits
            model = build_pipeline().fit(X, y)
            with Path(args.model).open("wb") as file:
                {pickler}(file).dump(model)
            print(f"Trained on {{len(X):,}} rows; saved the model to {{args.model}}")
            if args.new:
                write_csv(score(model, read_table(args.new)), args.output)
                print(f"Wrote predictions to {{args.output}}")
    except (ValueError, OSError) as error:
        parser.exit(2, f"{{parser.prog}}: {{error}}\\n")


# Helpers that read each column as it was read in training, and save the model.


{definitions}


{conversions}

if __name__ == "__main__":
    main()
'''
REFIT_OPTION = """
    parser.add_argument("--refit", action="store_true", help="train on the test rows too")"""
HOLD_OUT = """
        if not args.refit:  # the model that was scored never saw the test rows
            rows = in_training(X[SPLIT_COLUMN])
            X, y = X[rows], y[rows]"""

# The template's own names, which nothing that is copied or imported may take.
RESERVED = ("build_pipeline", "read_table", "load_data", "score", "main")
HELPERS = (columns.named, readers.write_csv, readers.refuse_overwriting)
PLAIN_CSV = {
    "sep": ",",
    "index_col": False,
    "keep_default_na": False,
    "na_values": [""],
    "encoding": "utf-8",
}
IS_CSV = 'Path(path).suffix.lower() == ".csv"'


@dataclass(frozen=True)
class Training:
    """The data that a script trains on. With `split_column`, only on its training rows."""

    schema: Schema
    source: Source
    split_column: str | None


def render_script(
    recipe: Recipe,
    registry: Registry,
    training: Training,
    libraries: Mapping[str, str],
    description: str,
) -> str:
    writer = _writer(registry, training)
    parts = _reading_parts(writer, training) | _hold_out_parts(writer, training.split_column)
    calls = pipeline_call(recipe, training.schema)
    parts["build_pipeline"] = writer.function("build_pipeline", calls)
    parts["pickler"] = _pickler(writer)
    last = [writer.constants.pop("CONVERSIONS", ""), *writer.embedded.values()]
    parts["conversions"] = "\n".join(filter(None, last))
    used = {"sklearn", "pandas", *packages_of(paths_in(calls))} - {"harness"}
    versions = [f"{name} {v}" for name, v in libraries.items() if name in used]
    return TEMPLATE.format(
        description=_docstring_text(description),
        written_for=_docstring_text(textwrap.fill(f"Written for {', '.join(versions)}.", WIDTH)),
        imports=writer.names.import_lines(),
        constants="\n".join(writer.constants.values()),
        definitions="\n\n\n".join(writer.names.definitions()),
        **parts,
    )


def _pickler(writer: SourceWriter) -> str:
    if writer.embedded:
        return writer.names.import_from("cloudpickle", "Pickler")
    has_own = writer.names.has_declared_code
    return writer.names.name_of(saving.ClosurePickler if has_own else saving.SourcePickler)


def _writer(registry: Registry, training: Training) -> SourceWriter:
    """What the template names is claimed first, so that it keeps its name."""
    writer = SourceWriter(registry, RESERVED)
    writer.names.import_module("argparse")
    writer.names.import_module("pandas", "pd")
    writer.names.import_from("pathlib", "Path")
    writer.names.import_from("threadpoolctl", "threadpool_limits")
    writer.constant("DATA", training.source.location)
    writer.constant("TARGET", training.schema.target.column)
    writer.constant("IDENTIFIERS", training.schema.names("identifier"))
    for helper in HELPERS:
        writer.names.name_of(helper)
    return writer


def _hold_out_parts(writer: SourceWriter, split_column: str | None) -> dict[str, str]:
    if split_column is None:
        return {"rows": "all rows", "refit_option": "", "hold_out": ""}
    writer.constant("SPLIT_COLUMN", split_column)
    writer.names.name_of(readers.in_training)
    return {"rows": "the training rows", "refit_option": REFIT_OPTION, "hold_out": HOLD_OUT}


def _reading_parts(writer: SourceWriter, training: Training) -> dict[str, str]:
    estimators, source = estimators_for(training.schema.target), training.source
    read_labels, arguments = estimators.reading
    table = "read_table(path).reset_index(drop=True)"
    if source.format in ("csv", "excel"):
        table = f"{writer.names.name_of(readers.without_filler)}(read_table(path))"
    lines = _reading(writer, training.schema, source, depth=1)
    if source.format != "csv":  # new rows come as CSV, whatever the training data came as
        is_csv = "path != DATA" if source.format in NAMED_SOURCES else IS_CSV
        plain = _reading(writer, training.schema, Source("csv", "", PLAIN_CSV), depth=2)
        lines = f"{INDENT}if {is_csv}:\n{plain}\n{lines}"
    return {
        "read_table": lines,
        "table": table,
        "labels": writer.call(
            writer.names.name_of(read_labels), [Code("column")], arguments, 1, len("    y = ")
        ),
        "answers": writer.names.name_of(estimators.answering),
    }


def _reading(writer: SourceWriter, schema: Schema, source: Source, depth: int) -> str:
    """The statements that read `path` and return its table."""
    reader, indent = READERS[source.format], INDENT * depth
    is_pandas = reader.__module__.startswith("pandas")
    name = f"pd.{reader.__name__}" if is_pandas else writer.names.name_of(reader)
    options, table = _reader_options(writer, schema, source), "named(table)"
    if names := source.options.get("names"):
        del options["names"]
        options |= {"header": None, "dtype": "str"}
        width, target = len(names), names.index(schema.target.column) + 1
        table = f"{writer.names.name_of(readers.numbered)}(table, {width=}, {target=})"
    if schema.missing and "na_values" not in options:
        blank = writer.names.name_of(columns.without_missing)
        table = f"{blank}({table}, {writer.expression(schema.missing)})"
    read = writer.call(name, [Code("path")], options, depth, len(f"{indent}table = "))
    return f"{indent}table = {read}\n{indent}return {table}"


def _reader_options(writer: SourceWriter, schema: Schema, source: Source) -> dict[str, Node]:
    options = {name: encode(value) for name, value in source.options.items()}
    if source.format in ("csv", "excel"):
        options["dtype"] = encode(dict.fromkeys(schema.verbatim, "str"))
    if code_page := code_page_of(source.options):  # it would decode any bytes, rightly or not
        content = readers.folder_content if source.format == "folder" else readers.unpacked
        arguments = f"{writer.names.name_of(content)}(path), {writer.expression(code_page)}"
        options["encoding"] = Code(f"{writer.names.name_of(readers.encoding_of)}({arguments})")
    return options


def _docstring_text(text: str) -> str:
    printable = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return printable.replace("\\", "\\\\").replace('"', '\\"')
