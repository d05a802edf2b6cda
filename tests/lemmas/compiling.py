"""Generated programs, whose source the reader finds as it does that of a notebook's cell."""

import linecache
from itertools import count

_numbers = count()


def compiled(text, names=None):
    file, names = f"<program {next(_numbers)}>", names or {}
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    exec(compile(text, file, "exec"), names)
    return names
