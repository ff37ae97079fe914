"""Read other data than a run's own, as its models need it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from harness.config.options import ReadOptions, Settings
from harness.data import layout
from harness.data.conform import conform
from harness.data.doubts import Letters, letters_of
from harness.data.frames import as_frame
from harness.data.read import Source, code_page_of, read_table
from harness.data.schema import Schema
from harness.errors import DataError
from harness.portable.checks import check_order
from harness.portable.columns import named, without_missing
from harness.portable.inputs import packed, packed_name, require_width
from harness.portable.letters import require_known_letters
from harness.portable.readers import above_notes, numbered

type Data = str | Path | pd.DataFrame


@dataclass(frozen=True)
class NewData:
    """How training's file was saved is only a hint, for what another file cannot tell itself."""

    schema: Schema
    settings: Settings
    training: Source | None
    letters: Callable[[], Letters] = dict

    def table(self, data: object, options: Mapping[str, object]) -> pd.DataFrame:
        """A file, or anything that `as_frame` takes, with its columns typed as in training."""
        given = ReadOptions.parse(options)
        if isinstance(data, str | Path):
            table, source = self.read(data, options)
        else:
            table, source = named(self._with_index(self._in_shape(as_frame(data)))), None
        try:
            return self._typed(table, source, given)
        except DataError:
            # A last row of one cell gets its prediction, unless it cannot be read as a record.
            is_sheet = source and source.is_sheet
            if not is_sheet or len(above := above_notes(table)) in (0, len(table)):
                raise
        return self._typed(above, source, given)

    def _typed(
        self, table: pd.DataFrame, source: Source | None, given: ReadOptions
    ) -> pd.DataFrame:
        table = without_missing(table, [*self.schema.missing, *given.missing])
        mark = given.decimal or self._mark_read(table, source)
        table = conform(table, self.schema, mark, given.date_order, self._is_alike(source))
        try:
            if source and not given.encoding:
                self._require_right_guess(table, source)
            for name in self.schema.names("ordinal"):
                check_order(table[[name]], self.schema.orders[name])
        except ValueError as error:
            raise DataError(str(error)) from error
        return table

    def _require_right_guess(self, table: pd.DataFrame, source: Source) -> None:
        """A code page is always a guess, and a wrong one makes known words into new ones."""
        now, then = code_page_of(source.options), code_page_of(self._usual)
        if now or (then and not self.settings.encoding and "encoding" in source.options):
            remedy = (
                f"This file was read as {now or 'Unicode'}, and training's as {then or 'Unicode'}. "
                "If training's letters look wrong, run the study again with --encoding, such as "
                "cp1250, cp1251, cp1252 or mac_roman. Otherwise give this file's --encoding."
            )
            require_known_letters(letters_of(table, self.schema), self.letters(), remedy)

    def _in_shape(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Columns with no names count by their place, so there must be as many as in training."""
        names = [role.name for role in self.schema.roles]
        if isinstance(frame.columns, pd.RangeIndex) and packed_name(frame.shape[1]) in names:
            return packed(frame.to_numpy(dtype=float)).to_frame().set_axis(frame.index)
        try:
            require_width(frame.columns, [*names, self.schema.target.column])
        except ValueError as error:
            raise DataError(str(error)) from error
        return frame

    def _with_index(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A file's columns include the index that it was saved with, so a frame's may too."""
        wanted = {*self.schema.inputs, *self.schema.names("identifier")}.difference(frame.columns)
        levels = wanted.intersection(frame.index.names)
        return frame.assign(**{name: frame.index.get_level_values(name) for name in levels})

    def read(self, data: str | Path, options: Mapping[str, object]) -> tuple[pd.DataFrame, Source]:
        given, settings = ReadOptions.parse(options), self.settings
        afresh = {"header": settings.header, **options}
        afresh["missing"] = [*settings.missing, *given.missing]
        for layout_options in self._likely_layouts():
            with suppress(DataError):
                table, source = self._read(data, ReadOptions.parse(layout_options | afresh))
                if self._sources <= set(table):
                    return table, source
        return self._read(data, ReadOptions.parse(afresh))

    def _likely_layouts(self) -> list[dict[str, object]]:
        """A file laid out like the training file needs the help that that was given."""
        given = self.settings.model_dump(include={"skip_rows", "delimiter", "sheet"})
        if len(self._sources) == 1 and self.settings.header:
            # A lone column shows no delimiter, and its cells may hold any of the others.
            delimiters = dict.fromkeys([self._usual.get("sep", ","), ",", "\t"])
            return [given | {"delimiter": each} for each in delimiters]
        return [given] if any(value is not None for value in given.values()) else []

    def _read(self, data: str | Path, options: ReadOptions) -> tuple[pd.DataFrame, Source]:
        names = [] if options.header else self._usual.get("names", [])
        table, source = read_table(data, options, names or self.schema.verbatim, self._usual)
        if names and list(table) == layout.column_names(table.shape[1]):
            table = numbered(table, len(names), names.index(self.schema.target.column) + 1)
        return table.reset_index(drop=True), source

    @property
    def _sources(self) -> set[str]:
        """The columns of a file that hold the model's inputs."""
        return set(map(self.schema.source_of, self.schema.inputs))

    @property
    def _usual(self) -> layout.Arguments:
        return self.training.options if self.training else {}

    def _is_alike(self, source: Source | None) -> bool:
        if source is None or source.format != "csv":
            return True
        return bool(source.options["sep"] == self._usual.get("sep", ","))

    def _mark_read(self, table: pd.DataFrame, source: Source | None) -> str | None:
        """The decimal mark of a text file, if the model's columns have fractions written so."""
        if source is None or source.format != "csv":
            return None
        floats = table.filter(self.schema.inputs).select_dtypes("floating")
        return source.options.get("decimal", ".") if (floats % 1 > 0).any(axis=None) else None
