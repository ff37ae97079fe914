"""A recipe as a script that needs nothing from harness."""

import textwrap
from collections.abc import Mapping, Sequence

from harness.base.calls import encode, path_of, paths_in
from harness.base.versions import packages_of
from harness.data.read import READERS, Source
from harness.data.schema import Schema
from harness.portable import columns, readers
from harness.recipe.recipe import Recipe, pipeline_call
from harness.recipe.registry import Registry
from harness.recipe.source import WIDTH, SourceWriter

TEMPLATE = '''\
"""{description}

    python best.py                       train on all rows, and save the model
    python best.py new.csv -o out.csv    and then score a file saved like the training file

{written_for}
"""

{imports}

{constants}


{build_pipeline}


def read_table(path):
    table = {read}
    return named(table){replace}


def load_data(path=DATA):
    table = {table}
    column = table[TARGET]
    y = {labels}
    return table.loc[y.index].drop(columns=TARGET), y


def score(model, table):
    proba = pd.DataFrame(model.predict_proba(table), table.index, model.classes_)
    answers = table.filter(IDENTIFIERS).assign(predicted=model.predict(table))
    return answers.join(proba.add_prefix("proba_"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\\n")[0])
    parser.add_argument("new", nargs="?", help="a file to score")
    parser.add_argument("-o", "--output", default="predictions.csv")
    parser.add_argument("--data", default=DATA, help="the training data")
    parser.add_argument("--model", default=Path(__file__).with_suffix(".pkl"))
    args = parser.parse_args()

    X, y = load_data(args.data)
    with threadpool_limits(1):  # more threads can change the last digits
        model = build_pipeline().fit(X, y)
        # cloudpickle stores the helpers below too, so pickle.load works anywhere.
        Path(args.model).write_bytes(cloudpickle.dumps(model))
        print(f"Trained on {{len(X):,}} rows; saved the model to {{args.model}}")
        if args.new:
            {write}(score(model, read_table(args.new)), args.output)
            print(f"Wrote predictions to {{args.output}}")


# Helpers that read each column as it was read in training.


{definitions}


{late_constants}

if __name__ == "__main__":
    main()
'''


def _docstring_text(text: str) -> str:
    printable = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return printable.replace("\\", "\\\\").replace('"', '\\"')


def render_script(
    recipe: Recipe,
    registry: Registry,
    schema: Schema,
    source: Source,
    missing: Sequence[str],
    libraries: Mapping[str, str],
    description: str,
) -> str:
    target, writer = schema.target, SourceWriter(registry)
    writer.imports |= {"import argparse", "import cloudpickle", "import pandas as pd"}
    writer.names_from["pathlib"].add("Path")
    writer.names_from["threadpoolctl"].add("threadpool_limits")
    writer.constant("DATA", source.location)
    writer.constant("TARGET", target.column)
    writer.constant("IDENTIFIERS", schema.names("identifier"))
    writer.name_of(columns.named)

    calls = pipeline_call(recipe, schema)
    build_pipeline = writer.function("build_pipeline", calls)
    reader = READERS[source.format]
    is_pandas = reader.__module__.startswith("pandas")
    reader_name = f"pd.{reader.__name__}" if is_pandas else writer.name_of(reader, path_of(reader))
    options = {name: encode(value) for name, value in source.options.items()}
    is_sheet = source.format in ("csv", "excel")
    if is_sheet:  # so that 007 stays 007 in a file where every code happens to be a number
        as_text = [target.column, *schema.names("categorical", "ordinal", "text", "identifier")]
        options["dtype"] = encode(dict.fromkeys(as_text, "str"))
    labels = {"kind": target.kind, "respell": encode(target.respell)}
    parts = {
        "read": writer.call(reader_name, [{"variable": "path"}], options, 1, len("    table = ")),
        "replace": f".replace({writer.expression(missing)}, None)"
        if missing and not is_sheet
        else "",
        "table": f"{writer.name_of(readers.without_filler)}(read_table(path))"
        if is_sheet
        else "read_table(path).reset_index(drop=True)",
        "labels": writer.call(
            writer.name_of(columns.as_labels), [{"variable": "column"}], labels, 1, 8
        ),
        "write": writer.name_of(readers.write_csv),
    }
    used = {"sklearn", "pandas", *packages_of(paths_in(calls))} - {"harness"}
    versions = [f"{name} {v}" for name, v in libraries.items() if name in used]
    late = writer.constants.pop("CONVERSIONS")
    return TEMPLATE.format(
        description=_docstring_text(description),
        written_for=_docstring_text(textwrap.fill(f"Written for {', '.join(versions)}.", WIDTH)),
        imports=writer.import_lines(),
        constants="\n".join(writer.constants.values()),
        build_pipeline=build_pipeline,
        definitions="\n\n\n".join(writer.definitions.values()),
        late_constants=late,
        **parts,
    )
