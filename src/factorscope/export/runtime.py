"""The Vega runtime for browsers, built locally so that nothing needs a network."""

import gzip
from contextlib import suppress
from functools import cache
from importlib.metadata import version

import vl_convert
from platformdirs import user_cache_path

from factorscope.export.files import write_atomically


@cache
def vega_runtime() -> bytes:
    """Return gzipped JavaScript that defines `factorscopeVega`. It takes seconds to build."""
    path = user_cache_path("factorscope") / f"vega-{version('vl-convert-python')}.js.gz"
    with suppress(OSError):
        return path.read_bytes()
    script = vl_convert.javascript_bundle("globalThis.factorscopeVega = { vega, vegaEmbed };")
    content = gzip.compress(script.encode())
    with suppress(OSError):  # A read-only home costs only time.
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    return content
