"""What a check has trusted besides the kernel, for its report."""

from collections.abc import Iterator

from verify.kernel.theories import homes, theories


def trusted_by(certificate: object) -> tuple[list[str], list[str]]:
    """The theories and the paper lemmas behind a certificate, which is given as JSON."""
    tags = set(_tags(certificate))
    names = {homes(family)[tag] for family, tag in tags}
    rules = [theories()[homes(family)[tag]].rules[tag] for family, tag in tags if family == "rule"]
    rules += [theories()[homes(family)[tag]].readings.get(tag, ()) for family, tag in tags if family == "kind"]
    return sorted(names.union(*(theories()[name].builds_on for name in names))), sorted(set().union(*rules))


def _tags(data: object) -> Iterator[tuple[str, str]]:
    if isinstance(data, dict):
        yield from ((family, data[family]) for family in ("kind", "rule") if str(data.get(family)) in homes(family))
        data = list(data.values())
    for part in data if isinstance(data, list) else ():
        yield from _tags(part)
