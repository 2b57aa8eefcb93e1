"""Reading back the tables that `run`, `export` and `effect` wrote."""

from pathlib import Path

import polars as pl

from mobsim.model.studies import EFFECTS
from mobsim.model.tables import FIXES, FORMULA_START, RESULTS, Tables
from mobsim.support.errors import InputError


def load_tables(folder: Path) -> Tables:
    """Each table in `folder`, by name, with the types that it was written from.

    What an earlier version did not write is there too: a column as nulls, and a table of `run` with no rows.
    Of a table that was saved in both formats, the newer file is read.
    """
    tables = {}
    for name, schema in {**RESULTS, **EFFECTS, "fixes": FIXES}.items():
        if files := [file for suffix in ("parquet", "csv") if (file := folder / f"{name}.{suffix}").is_file()]:
            tables[name] = _read(max(files, key=lambda file: file.stat().st_mtime), schema)
    if not tables:
        cause = "holds no table of mobsim's" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder}: {cause}. Name the folder that was given as --out.")
    if "weeks" in tables:
        return {name: pl.DataFrame(schema=schema) for name, schema in RESULTS.items()} | tables
    return tables


def _read(file: Path, schema: pl.Schema) -> pl.DataFrame:
    try:
        if file.suffix == ".parquet":
            table = pl.read_parquet(file, glob=False)
        else:
            texts = pl.read_csv(file, infer_schema=False, glob=False)
            table = texts.select(_typed(name, schema.get(name, pl.String())) for name in texts.columns)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{file}: cannot be read: {str(error).splitlines()[0]}. Write it again.") from None
    if (first := schema.names()[0]) not in table:
        raise InputError(f"{file}: there is no column {first}, so mobsim did not write this. Move it away.")
    return pl.concat([pl.DataFrame(schema=schema), table], how="diagonal_relaxed")


def _typed(name: str, dtype: pl.DataType) -> pl.Expr:
    text = pl.col(name)
    if dtype == pl.String:
        return text.str.replace(f"^'({FORMULA_START})", "$1")  # the apostrophe kept a spreadsheet from running it
    if dtype == pl.Boolean:
        return text.str.to_lowercase().replace_strict({"true": True, "false": False}, return_dtype=dtype)
    return text.str.strptime(dtype) if dtype.is_temporal() else text.cast(dtype)  # type: ignore[arg-type]
