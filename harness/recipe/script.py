"""A recipe as a script that needs nothing from harness."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from harness.base.calls import paths_in
from harness.base.versions import packages_of
from harness.data.doubts import worded
from harness.data.read import Source, code_page_of
from harness.data.schema import Schema
from harness.portable import letters, readers, saving
from harness.recipe.recipe import Recipe, pipeline_call
from harness.recipe.registry import Registry
from harness.recipe.script_reading import full_reading, plain_reading
from harness.recipe.source import INDENT, WIDTH, SourceWriter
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


{reading}


{definitions}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\\n")[0])
    parser.add_argument("new", nargs="?", help="a file to score")
    parser.add_argument("-o", "--output", default="predictions.csv")
    parser.add_argument("--data", default=DATA, help="the training data")
    parser.add_argument("--model", default=Path(__file__).with_suffix(".pkl")){refit_option}
    args = parser.parse_args()
    outputs = [args.model, args.output] if args.new else [args.model]
    if args.new and Path(args.model).resolve() == Path(args.output).resolve():
        parser.error("-o and --model must name different files.")
    inputs = [__file__, DATA, args.data, args.new]
    try:
{refuse_overwriting}
        X, y = load_data(args.data){hold_out}
        with threadpool_limits(1):  # more threads can change the last digits
            fitted = build_pipeline().fit(X, y)
            with Path(args.model).open("wb") as file:
                {pickler}(file).dump(fitted)
            print(f"Trained on {{len(X):,}} rows; saved the model to {{args.model}}")
            if args.new:
                table = read_table(args.new)
{writing}
                print(f"Wrote predictions to {{args.output}}")
    except ({errors}) as error:
        parser.exit(2, f"{{parser.prog}}: {{error}}\\n")
'''
REFIT_OPTION = """
    parser.add_argument("--refit", action="store_true", help="train on the test rows too")"""
HOLD_OUT = """
        if not args.refit:  # the model that was scored never saw the test rows
            rows = in_training(X[SPLIT_COLUMN])
            X, y = X[rows], y[rows]"""

# The template's own names, which nothing that is copied or imported may take.
RESERVED = (
    *("build_pipeline", "read_table", "load_data", "parser", "args", "outputs", "output", "inputs"),
    *("X", "y", "rows", "fitted", "file", "table", "names", "answers", "error", "found", "known"),
)


@dataclass(frozen=True)
class Training:
    """The data that a script trains on. With `split_column`, only on its training rows.

    A table that `is_plain` gets short readers.
    """

    schema: Schema
    source: Source
    split_column: str | None
    is_plain: bool


def render_script(
    recipe: Recipe,
    registry: Registry,
    training: Training,
    libraries: Mapping[str, str],
    description: str,
) -> str:
    writer, schema = _writer(registry, training), training.schema
    is_plain = training.is_plain and not any(part.entry for part in recipe.parts)
    reading = (plain_reading if is_plain else full_reading)(writer, schema, training.source)
    parts = _hold_out_parts(writer, training.split_column)
    calls = pipeline_call(recipe, schema, reading.first_step)
    parts["build_pipeline"] = writer.function("build_pipeline", calls)
    parts["writing"], parts["pickler"] = _writing(writer, training), _pickler(writer)
    parts["refuse_overwriting"] = writer.names.body_of(readers.refuse_overwriting, 2)
    copied_constants, definitions = writer.names.definitions()
    last = [writer.constants.pop("CONVERSIONS", ""), *writer.embedded.values()]
    used = {"sklearn", "pandas", *packages_of(paths_in(calls))} - {"harness"}
    versions = [f"{name} {v}" for name, v in libraries.items() if name in used]
    return TEMPLATE.format(
        description=_docstring_text(description),
        written_for=_docstring_text(textwrap.fill(f"Written for {', '.join(versions)}.", WIDTH)),
        imports=writer.names.import_lines(),
        constants="\n".join([*writer.constants.values(), *copied_constants]),
        reading=reading.functions,
        errors=reading.errors,
        definitions="\n\n\n".join(filter(None, [*definitions, *last])),
        **parts,
    )


def _writer(registry: Registry, training: Training) -> SourceWriter:
    """What the template names is claimed first, so that it keeps its name."""
    writer = SourceWriter(registry, RESERVED)
    writer.names.import_module("argparse")
    writer.names.import_module("pandas", "pd")
    writer.names.import_from("pathlib", "Path")
    writer.names.import_from("threadpoolctl", "threadpool_limits")
    writer.constant("DATA", training.source.location)
    writer.constant("TARGET", training.schema.target.column)
    return writer


def _hold_out_parts(writer: SourceWriter, split_column: str | None) -> dict[str, str]:
    if split_column is None:
        return {"rows": "all rows", "refit_option": "", "hold_out": ""}
    writer.constant("SPLIT_COLUMN", split_column)
    writer.names.name_of(readers.in_training)
    return {"rows": "the training rows", "refit_option": REFIT_OPTION, "hold_out": HOLD_OUT}


def _letter_check(writer: SourceWriter, training: Training) -> list[str]:
    """Training's code page decodes a file in any other too, and may itself be a wrong guess."""
    schema, source, name_of = training.schema, training.source, writer.names.name_of
    names = list(dict.fromkeys(map(schema.source_of, worded(schema))))
    if source.format == "folder" or not (names and (code_page := code_page_of(source.options))):
        return []
    counted = f"{name_of(letters.letters_in)}(each, {writer.constant('WORDED', names)})"
    counting = f"found, known = ({counted} for each in (table, X))"
    require = f'{name_of(letters.require_known_letters)}(found, known, "Save it as UTF-8.'
    if schema.guessed_code_page:
        otherwise = "If it is, or training's letters look wrong, run the study with --encoding."
        return [counting, f'{require} {otherwise}")']
    found = f"{name_of(readers.encoding_of)}({name_of(readers.unpacked)}(args.new), {code_page!r})"
    return [f"if {found} == {code_page!r}:", INDENT + counting, f'{INDENT}{require}")']


def _writing(writer: SourceWriter, training: Training) -> str:
    """Only identifiers and labels can hold text that a spreadsheet would run."""
    schema = training.schema
    lines = [*_letter_check(writer, training), *estimators_for(schema.target).answering]
    identifiers = schema.names("identifier")
    if identifiers or any(re.match(readers.FORMULA, name) for name in schema.target.names):
        write, carried = (
            writer.names.name_of(readers.write_csv),
            writer.constant("IDS", identifiers),
        )
        lines.append(f"{write}(table.filter({carried}).join(answers), args.output)")
    else:
        lines.append("answers.to_csv(args.output, index=False)")
    return textwrap.indent("\n".join(lines), INDENT * 4)


def _pickler(writer: SourceWriter) -> str:
    if writer.embedded:
        return writer.names.import_from("cloudpickle", "Pickler")
    has_own = writer.names.has_declared_code
    return writer.names.name_of(saving.ClosurePickler if has_own else saving.SourcePickler)


def _docstring_text(text: str) -> str:
    printable = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return printable.replace("\\", "\\\\").replace('"', '\\"')
