"""A refutation or a proof as LaTeX for a paper. It needs amsmath, amssymb and amsthm, and users' text stays text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from verify.claims.results import ClaimResult
from verify.exhibits.model import INDENT, Argument, Exhibit, Formula, Group, Note, Table
from verify.report.maths import MATHS, is_plain_maths

MAX_ROWS = 16
WIDE_TABLE = 80
DEEPEST = 12

_POWER = re.compile(r"\\textasciicircum\{\}(\d+)(?![\d.]\d)")
_PRODUCT = str.maketrans("*", "·")

_LETTERS = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_GREEK = dict(zip("αβγδεζηθκλμνξπρστφχψω", _LETTERS.split(), strict=True))
_GREEK |= {letter.upper(): _GREEK[letter].capitalize() for letter in "γδθλξπσφψω"}
_SIGNS = {"≤": "le", "≥": "ge", "≠": "ne", "×": "times", "√": "surd", "→": "to", "∞": "infty", "·": "cdot"}
_SIGNS |= {"∈": "in", "±": "pm", "≈": "approx", "‖": "|", "∑": "sum", "∫": "int"}


def _full_size(character: str) -> str:
    return unicodedata.normalize("NFKC", character).replace("−", "-")


_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        **{character: rf"\ensuremath{{\{name}}}" for character, name in (_GREEK | _SIGNS).items()},
        **{character: rf"\ensuremath{{{character}}}" for character in "<>|"},
        **{small: rf"\ensuremath{{{{}}^{{{_full_size(small)}}}}}" for small in "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱᵀ"},
        **{small: rf"\ensuremath{{{{}}_{{{_full_size(small)}}}}}" for small in "₀₁₂₃₄₅₆₇₈₉₊₋ₙᵢⱼₖₕ"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "[": "{[}",
        "…": r"\ldots{}",
        "−": "-",
    }
)


def snippet(claim: ClaimResult, repair: ClaimResult | None) -> str:
    parts = [
        rf"\paragraph{{{prose(claim.title)}.}} {prose(claim.text)}",
        *([f"Hypotheses: {prose(' '.join(claim.hypotheses))}"] if claim.hypotheses else []),
        *(["The paper does not make this statement."] if claim.ours else []),
        *_formula(claim.formula),
        rf"\paragraph{{This is false.}} Checked: {text(claim.scope.text)}.",
        *_exhibits(claim.exhibits),
    ]
    if repair is not None:
        parts.append(rf"\paragraph{{Repair ({repair.verdict}).}} {prose(repair.text)}")
        parts += [f"Hypotheses: {prose(' '.join(repair.hypotheses))}"] * bool(repair.hypotheses)
        parts += _formula(repair.formula)
    return "\n\n".join(parts) + "\n"


def proof(lines: Iterable[str], formula: str = "") -> str:
    """The formula, if there is one, and a paragraph for each line, with those of a case indented."""
    written = []
    for line in lines:
        depth = min((len(line) - len(line.lstrip())) // len(INDENT), DEEPEST)
        body = _POWER.sub(
            r"\\textsuperscript{\1}",
            text(line.strip().translate(_PRODUCT).replace("<=", "≤").replace(">=", "≥").replace("!=", "≠")),
        )
        written.append(rf"{{\leftskip={depth}em\relax {body}\par}}" if depth else rf"{body}\par")
    return (
        "\n".join([*_formula(formula), r"\begin{proof}\raggedright", *written]).removesuffix(r"\par")
        + "\n\\end{proof}\n"
    )


def _formula(formula: str | None) -> list[str]:
    return [rf"As checked: {{\raggedright\ttfamily {text(formula)}\par}}"] if formula else []


def text(plain: str) -> str:
    return re.sub(r"\s+", " ", plain).translate(_ESCAPES)


def prose(source: str) -> str:
    """Text with maths between dollar signs. Only plain maths passes through; the rest is shown as typed."""
    pieces = MATHS.split(source.strip())
    written = text(pieces[0])
    for shown, within, following in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        written += _maths(shown or within, displayed=bool(shown)) + text(following)
    return written.strip()


def _maths(latex: str, *, displayed: bool) -> str:
    if not is_plain_maths(latex):
        return rf"\texttt{{{text(latex)}}}"
    latex = " ".join(latex.split())
    return f"\n\\[ {latex} \\]\n" if displayed else f"${latex}$"


def _exhibits(exhibits: Iterable[Exhibit]) -> Iterator[str]:
    for exhibit in exhibits:
        if isinstance(exhibit, Note):
            yield text(exhibit.text)
        elif isinstance(exhibit, Argument):
            yield proof(exhibit.lines).rstrip()
        elif isinstance(exhibit, Formula):
            yield (
                f"{text(exhibit.title)}:"
                + "".join(_maths(line, displayed=True) for line in exhibit.latex).replace("\n\n", "\n").rstrip()
            )
        elif isinstance(exhibit, Table) and 0 < len(exhibit.rows) <= MAX_ROWS:
            yield _table(exhibit)
        elif isinstance(exhibit, Group) and not exhibit.folded:
            yield rf"\emph{{{text(exhibit.title)}.}}"
            yield from _exhibits(exhibit.exhibits)


def _table(table: Table) -> str:
    widths = [4 + max(map(len, column)) for column in zip(table.columns, *table.rows, strict=False)]
    wrapped = "".join(rf"p{{{0.8 * width / sum(widths):.2f}\linewidth}}" for width in widths)
    # The empty group keeps a leading * from being read as part of the \\ before it.
    head, *rows = (" & ".join(map(text, row)) + r" \\" for row in (table.columns, *table.rows))
    rows = ["{}" * row.startswith("*") + row for row in rows]
    columns = wrapped if sum(widths) > WIDE_TABLE else "l" * len(widths)
    lines = [rf"{text(table.title)}:", r"\begin{center}", rf"\begin{{tabular}}{{{columns}}}", head + r" \hline", *rows]
    return "\n".join([*lines, r"\end{tabular}", r"\end{center}"])
