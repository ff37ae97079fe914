"""The part of a script that reads tables: in full, or briefly for a clean one."""

from collections.abc import Callable
from dataclasses import dataclass

from sklearn.preprocessing import FunctionTransformer

from harness.base.calls import Node, call, encode, local
from harness.config.paths import NAMED_SOURCES
from harness.data.read import READERS, Source, code_page_of
from harness.data.schema import Schema
from harness.portable import columns, plain, readers
from harness.recipe.plain import CELL_READERS, csv_options, yes_no_columns
from harness.recipe.recipe import constant
from harness.recipe.source import INDENT, Code, SourceWriter, literal
from harness.tasks.fitting import estimators_for

FULL = """\
def read_table(path):
{read_table}


def load_data(path=DATA):
    table = {table}
    column = table[TARGET]
    y = {labels}
    return table.loc[y.index].drop(columns=TARGET), y"""
PLAIN = """\
def read_table(path):
{read_table}


def load_data(path=DATA):
    table, target = read_table(path), TARGET
{labelled}


def {prepare}(table):
    table = pd.DataFrame(table).rename(columns=str).reset_index(drop=True)
    if absent := {{*{names}()}} - {{*table}}:
        raise ValueError(f"The data lacks the columns {{sorted(absent)}}."){check}{truths}
    return {prepared}


def {names}(*_):
    return {columns}"""
WIDTH_CHECK = """
    if table.columns.str.isdigit().sum() > {0}:
        raise ValueError("The data has more than training's {0} numbered columns.")"""
PLAIN_CSV = {
    "sep": ",",
    "index_col": False,
    "keep_default_na": False,
    "na_values": [""],
    "encoding": "utf-8",
}
IS_NO_CSV = 'Path(path).suffix.lower() != ".csv"'


@dataclass(frozen=True)
class Reading:
    """`errors` are those that bad input raises. Without a `first_step`, the usual one is used."""

    functions: str
    errors: str = "ValueError, OSError"
    first_step: Node = None


def full_reading(writer: SourceWriter, schema: Schema, source: Source) -> Reading:
    writer.names.name_of(columns.named)
    table = "read_table(path).reset_index(drop=True)"
    if source.is_sheet:
        table = f"{writer.names.name_of(readers.without_filler)}(read_table(path))"
    read_labels, arguments = estimators_for(schema.target).reading
    name = writer.names.name_of(read_labels)
    labels = writer.call(name, [Code("column")], arguments, 1, len("    y = "))
    lines = _or_csv(source, lambda each, depth: _reading(writer, schema, each, depth))
    return Reading(FULL.format(read_table=lines, table=table, labels=labels))


def plain_reading(writer: SourceWriter, schema: Schema, source: Source) -> Reading:
    prepare, names = (writer.names.claim(name, name) for name in ("prepare", "prepared_names"))
    blocks = {
        writer.expression(constant(block, schema)): writer.names.name_of(CELL_READERS[slot])
        for slot, block in schema.blocks.items()
        if block
    }
    first, *others = (Code(f"table[{block}].apply({read})") for block, read in blocks.items())
    joined = writer.call(f"{first}.join", [others], {}, 1, len("    return "))
    width = sum(role.name.isdigit() for role in schema.roles)
    is_array = width and "0" in (role.name for role in schema.roles)
    truths = ""
    if yes_no := yes_no_columns(schema):
        named = writer.constant("YES_NO", yes_no)
        read = writer.names.name_of(plain.plain_truths)
        truths = f"\n{INDENT}table[{named}] = table[{named}].apply({read})"
    functions = PLAIN.format(
        truths=truths,
        labelled=writer.names.body_of(plain.plain_labelled, 1),
        check=WIDTH_CHECK.format(width + schema.target.column.isdigit()) if is_array else "",
        read_table=_or_csv(source, lambda each, depth: _plain_line(writer, schema, each, depth)),
        prepare=prepare,
        prepared=joined if others else first,
        names=names,
        columns=" + ".join(blocks),
    )
    step = call(FunctionTransformer, Code(prepare), feature_names_out=Code(names))
    errors = f"ValueError, KeyError, OSError, {writer.names.import_module('csv')}.Error"
    return Reading(functions, errors, local("typed", step))


def _or_csv(source: Source, statements: Callable[[Source, int], str]) -> str:
    """New rows come as CSV, whatever the training data came as."""
    if source.format == "csv":
        return statements(source, 1)
    is_other = "path == DATA" if source.format in NAMED_SOURCES else IS_NO_CSV
    as_csv = statements(Source("csv", "", PLAIN_CSV), 1)
    return f"{INDENT}if {is_other}:\n{statements(source, 2)}\n{as_csv}"


def _reader_name(writer: SourceWriter, source: Source) -> str:
    reader = READERS[source.format]
    is_pandas = reader.__module__.startswith("pandas")
    return f"pd.{reader.__name__}" if is_pandas else writer.names.name_of(reader)


def _plain_line(writer: SourceWriter, schema: Schema, source: Source, depth: int) -> str:
    indent = INDENT * depth
    if source.format == "csv":
        sep, texts = csv_options(schema, source)
        named = (
            constant(block, schema) for block in schema.blocks.values() if block == texts != []
        )
        setting = f"{indent}sep, texts = {literal(sep)}, "
        setting += writer.expression(next(named, texts), depth, len(setting))
        return f"{setting}\n{writer.names.body_of(plain.plain_csv, depth)}"
    start, encoded = f"{indent}return ", {key: encode(each) for key, each in source.options.items()}
    return start + writer.call(
        _reader_name(writer, source), [Code("path")], encoded, depth, len(start)
    )


def _reading(writer: SourceWriter, schema: Schema, source: Source, depth: int) -> str:
    """The statements that read `path` and return its table."""
    name, indent = _reader_name(writer, source), INDENT * depth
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
    if source.is_sheet:
        options["dtype"] = encode(dict.fromkeys(schema.verbatim, "str"))
    if code_page := code_page_of(source.options):  # it would decode any bytes, rightly or not
        content = readers.folder_content if source.format == "folder" else readers.unpacked
        arguments = f"{writer.names.name_of(content)}(path), {writer.expression(code_page)}"
        options["encoding"] = Code(f"{writer.names.name_of(readers.encoding_of)}({arguments})")
    return options
