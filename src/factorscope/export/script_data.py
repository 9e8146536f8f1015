"""The part of a script that gets the data. It never holds a respondent's answers."""

from collections.abc import Collection, Mapping

from factorscope.data.correlations import Correlations
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings
from factorscope.data.source import Source
from factorscope.errors import listing
from factorscope.reading.recoding import SAVED_TABLE, origin_of, rests_on_saved_table
from factorscope.text import call

_READER = f'''

def {SAVED_TABLE}(items, text_ids=False, **options):
    """Read the next file on the command line, as DataFrame.to_csv wrote it."""
    table = pandas.read_csv(
        next(paths),
        dtype={{0: str}} if text_ids else None,
        keep_default_na=False,
        na_values=[""],
    )
    if table.columns[0] not in items:
        table.index = table.iloc[:, 0].to_numpy()
    return fs.Dataset(table[items], extra=table.drop(columns=items), **options)


def check_total(data, total):
    """Notice a wrong table, such as one in which items are reversed already."""
    if not math.isclose(data.responses.abs().sum().sum(), total):
        print("These are not the answers that were analysed.", NEEDED, sep="\\n", file=sys.stderr)

'''


def data_lines(sources: Mapping[str, Source], texts: Collection[str]) -> list[str]:
    """Return the imports, and the lines that put each source in its variable.

    The other columns named in `texts` are needed beside the items.
    """
    saved = {name: source for name, source in sources.items() if _needs_file(source)}
    lines = ["import pandas", "", "import factorscope as fs", ""]
    if saved:
        lines = ["import math", "import sys", "", *lines, *_command_line(saved, texts)]
    for name, source in sources.items():
        lines.append(f"{name} = {_code(source)}")
        if name in saved and isinstance(source, Dataset):
            lines.append(f"check_total({name}, {float(source.responses.abs().sum().sum())!r})")
    return lines


def same_data(one: Source, other: Source) -> bool:
    """Tell whether one variable can stand for both, as when one table went to two calls."""
    if one is other:
        return True
    if _code(one) != _code(other):
        return False
    if isinstance(one, Dataset) and isinstance(other, Dataset):
        return one.responses.equals(other.responses) and one.extra.equals(other.extra)
    if isinstance(one, Embeddings) and isinstance(other, Embeddings):
        return one.vectors.equals(other.vectors)
    return True


def _needs_file(source: Source) -> bool:
    if isinstance(source, Dataset):
        return rests_on_saved_table(source)
    return isinstance(source, Embeddings) and source.origin is None


def _code(source: Source) -> str:
    if isinstance(source, Dataset):
        return origin_of(source)
    if isinstance(source, Correlations):  # A matrix holds no respondent, so it can stand here.
        cells = repr(source.matrix.to_numpy().tolist())
        table = call("pandas.DataFrame", cells, columns=list(source.labels))
        known = {"n_obs": source.n_obs, "cor": source.cor, "sds": source.sds}
        return call("fs.Correlations", table, labels=source.labels, **known)
    vectors = "pandas.read_csv(next(paths), index_col=0, dtype={0: str}, keep_default_na=False)"
    return source.origin or call("fs.Embeddings", vectors, labels=source.labels)


def _command_line(saved: Mapping[str, Source], texts: Collection[str]) -> list[str]:
    needed = ["These data came from Python. Save them as CSV, and give the paths in this order:"]
    for number, source in enumerate(saved.values(), 1):
        needed.append(f"{number}. {_table_to_save(source, texts)}")
    lines = [
        'NEEDED = "\\n".join([',
        *(f"    {line!r}," for line in needed),
        "])",
        f"if len(sys.argv) <= {len(saved)}:",
        "    sys.exit(NEEDED)",
        "paths = iter(sys.argv[1:])",
    ]
    if any(isinstance(source, Dataset) for source in saved.values()):
        lines.append(_READER)
    return lines


def _table_to_save(source: Source, texts: Collection[str]) -> str:
    if not isinstance(source, Dataset):
        return "The embeddings: embeddings.vectors.to_csv(path)."
    if source.origin is None:
        which = "just as it was passed to the analysis"
    else:
        which = (
            "as it was first passed to fs.explore or fs.recode; this script then applies their"
            " items, missing codes and reverse keys"
        )
    groups = [name for name in source.extra.columns if name in texts]
    beside = f" and the columns {listing(groups)}" if groups else ""
    return (
        f"The table of {len(source.responses):,} rows with the items {listing(source.labels)}"
        f"{beside}, {which}. Use table.to_csv(path); the table of a Dataset is"
        " pandas.concat([data.responses, data.extra], axis=1)."
    )
