"""Loading an MDP from wherever the user keeps it."""

import gc
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypedDict

from verify.formats import environments, outcomes, rounding, terminal_rewards
from verify.formats.builtin import BUILT_IN, built_in
from verify.formats.comments import Setting
from verify.formats.fields import Columns, Headings, as_lists, in_order, name, naming, whole
from verify.formats.files import MAX_MDP_BYTES, read_file, read_text, with_options
from verify.formats.keys import part_named, parts_of
from verify.formats.outcomes import OPTIONAL, REQUIRED
from verify.formats.published import cassandra, drn, explicit, prism
from verify.formats.spelling import Spelling
from verify.formats.states import States, flat
from verify.formats.tables import DataTable, from_frame, has_columns, read_columns
from verify.formats.workbooks import WORKBOOKS
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import brief
from verify.theories.mdps.model.mdp import INFINITE, MDP, require_horizon

CASSANDRA, EXPLICIT, LANGUAGES = (".mdp", ".pomdp"), (".tra", ".pexp", ".drn"), (".prism", ".nm", ".pm", ".sm", ".jani")
MANY_ROWS = 500_000
TABLES = (".csv", ".tsv", *WORKBOOKS)
FORMATS = (
    f"The formats are tables with the columns {', '.join(REQUIRED)} ({', '.join(TABLES)}; --columns names others), "
    "JSON (.json), arrays (.npz, .mat), Cassandra's (.mdp, .pomdp), PRISM's explicit files (.tra, .pexp), "
    "Storm's (.drn), and PRISM and JANI models (.prism, .nm, .pm, .jani)."
)


class Environment(Protocol):
    @property
    def unwrapped(self) -> Any: ...


Source: TypeAlias = MDP | Environment | Mapping[str, Any] | Sequence[Any] | str | os.PathLike[str]


class Reading(TypedDict, total=False):
    """The options of `load_mdp`, which every function that takes an MDP passes on."""

    horizon: float | str | None
    discount: Fraction | float | str | None
    start: object
    axes: str | None
    columns: str | Mapping[str, str] | None
    model: str | int | None
    terminal_reward: str | None
    costs: bool | None
    goal: str | None
    constants: str | None


def known_options(reading: Reading) -> Reading:
    if unknown := [option for option in reading if option not in Reading.__annotations__]:
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    return reading


def load_mdp(
    source: Source,
    horizon: float | str | None = None,
    start: object = None,
    axes: str | None = None,
    *,
    discount: Fraction | float | str | None = None,
    columns: str | Mapping[str, str] | None = None,
    model: str | int | None = None,
    terminal_reward: str | None = None,
    costs: bool | None = None,
    goal: str | None = None,
    constants: str | None = None,
) -> MDP:
    """A built-in name, `gym:NAME`, a file, its contents, a DataFrame, arrays `(P, R)`, an environment or an MDP.

    `horizon`, `discount` and `start` replace the source's own. With a discount and no horizon, the horizon is infinite.
    `axes` is the order of an array P: "SAS", "ASS" or "SSA".
    `columns` maps fields to a table's headings or a file's keys, and `model` chooses among several in one file.
    `terminal_reward` says whether a terminal state pays a reward of its own "once" or "never".
    `costs` negates the rewards. For a model checker's file, `goal` is the label that ends an episode, and `constants`
    gives values, as in "N=3,p=0.5".
    The result's `notes` say what was repaired, assumed or left unread.
    """
    options = (horizon, discount, start, axes, columns, model, terminal_reward, costs or None, goal, constants)
    if isinstance(source, MDP) and all(option is None for option in options):
        return source
    steps = None if horizon is None else _read_horizon(horizon)
    loader = _Loader(
        steps,
        None if discount is None else _read_discount(discount),
        start,
        axes,
        Headings(columns),
        None if model is None else name(model),
        terminal_rewards.read_convention(terminal_reward),
    )
    loader.costs, loader.goal, loader.constants = bool(costs), goal, constants
    if not isinstance(source, str | os.PathLike):
        return loader.build(source)
    if named := built_in(source):
        return loader.build(named)
    with naming(source):
        return loader.build(loader.open(source))


@contextmanager
def _uncollected() -> Iterator[None]:
    """Rows form no cycles, and looking for some among a million takes a fifth of the time."""
    restore = gc.enable if gc.isenabled() else gc.disable
    gc.disable()
    try:
        yield
    finally:
        restore()


class _Loader:
    """From a source to its parts, from the parts to exact rows, and from those to an MDP."""

    def __init__(
        self,
        horizon: int | None,
        discount: Fraction | None,
        start: object,
        axes: object,
        headings: Headings,
        model: str | None,
        terminal_reward: str | None,
    ) -> None:
        self.horizon, self.start, self.axes, self.headings, self.model = horizon, start, axes, headings, model
        self.discount, self.terminal_reward = discount, terminal_reward
        self.remarked: list[Setting] = []
        self.notes: list[str] = []
        self.repairs = rounding.Repairs()
        self.suffix, self.is_craam, self.costs = "", False, False
        self.goal: str | None = None
        self.constants: str | None = None

    @_uncollected()
    def open(self, source: str | os.PathLike[str]) -> Any:
        if isinstance(source, str) and source.startswith(environments.PREFIX):
            return environments.make(source, self.notes)
        path, options = with_options(source, "model", "sheet")
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            raise InvalidInput(f"no such file, and no such built-in MDP ({', '.join(BUILT_IN)}, gym:NAME).")
        if path.suffix.lower() == ".npy":
            raise InvalidInput("an MDP needs two arrays. Save them with numpy.savez(file, P=P, R=R).")
        self.model, self.suffix = options.get("model", self.model), path.suffix.lower()
        if self.suffix in CASSANDRA + EXPLICIT + LANGUAGES + prism.COMPANIONS:
            if "sheet" in options:
                raise InvalidInput("only a workbook has sheets.")
            return self._published(path)
        is_known, headings = self.suffix in (*TABLES, ".json", ".npz", ".mat"), self.headings

        def fits(table: DataTable) -> bool:
            return has_columns(table, REQUIRED, headings)

        try:
            data = read_file(
                path,
                self.notes,
                options.get("sheet"),
                fits,
                called=lambda key: headings.part(key) or key,
                most_bytes=MAX_MDP_BYTES,
            )
        except InvalidInput as error:
            raise error if is_known or not path.is_file() else InvalidInput(f"{error} {FORMATS}") from None
        with suppress(InvalidInput):
            if is_known or not isinstance(data, DataTable) or fits(data):
                return data
        raise InvalidInput(f"its ending names no format that is read. {FORMATS}")

    def _published(self, path: Path) -> dict[str, Any]:
        if self.suffix in prism.COMPANIONS:
            raise InvalidInput("it goes with a file of transitions. Give the .tra file of the same name.")
        if self.suffix in CASSANDRA:
            parts = cassandra.read(read_text(path), self.notes, self.repairs)
            self.costs |= parts.pop("costs", False)
        else:
            if self.suffix in LANGUAGES:
                from verify.formats.published import languages

                model = languages.read(path, read_text(path), self.constants, self.goal, self.notes)
                self.constants = None
            else:
                model = drn.read(read_text(path)) if self.suffix == ".drn" else prism.read(path, read_text, self.notes)
            with naming("the rewards"):
                chosen = explicit.reward_model(model, self.goal, self._choose)
            parts, self.goal = explicit.parts(model, chosen, self.goal, self.start is not None, self.notes), None
        return parts

    @_uncollected()
    def build(self, source: Any) -> MDP:
        for option, files in (("goal", EXPLICIT + LANGUAGES), ("constants", LANGUAGES)):
            if getattr(self, option) is not None:
                raise InvalidInput(f"--{option} goes with a file that ends in {', '.join(files)}.")
        parts = parts_of(self._named_parts(source), self.notes)
        columns = self._columns(parts)
        discount = self._discount(parts, columns.pop("discount", []))
        count = len(columns["place"])
        columns.setdefault("done", [False] * count)
        columns.setdefault("step", [None] * count)
        states = States(columns, parts.get("states"), self.suffix == ".mat")
        terminal = states.terminal(parts)
        if self.is_craam and (idle := set(states.all) - set(states.acting) - terminal):
            self.notes.append(f"As in craam2, a state without actions, such as {min(idle)!r}, ends the episode.")
            terminal |= idle
        convention = self.terminal_reward or terminal_rewards.read_convention(parts.get("terminal_reward"))
        paying = terminal_rewards.paying(columns, terminal) if terminal else set()
        if convention == "once":
            terminal -= paying
            columns["done"] = [done or s in paying for s, done in zip(columns["state"], columns["done"], strict=True)]
        columns = outcomes.made_exact(columns, terminal, self.repairs, self.costs)
        self.notes += ["Its numbers are costs. Each reward is minus a cost, and so is the value."] * self.costs
        horizon = self._horizon(parts, steps := set(columns["step"]), discount)
        if self.horizon and any(step and step > horizon for step in steps):
            columns = outcomes.where(columns, ((step or 0) <= horizon for step in columns["step"]))
            self.notes.append(f"The rows of steps after {horizon} are left out.")
        rows = outcomes.as_rows(columns, terminal)
        if (start := parts.get("start") if self.start is None else self.start) is not None:
            with naming("the start"):
                start = states.start(start, self.repairs, own=self.start is None)
        elif rows and rows[0].state != states.acting[0]:
            self.notes.append(f"It starts in the state of its first row, {rows[0].state!r}. --start sets another.")
        actions = list(dict.fromkeys(columns["action"]))
        if "R" in parts and actions != in_order(actions):
            self.notes.append(f"Ties and class files take the actions as they first appear: {', '.join(actions[:20])}.")
        self.notes += [
            f"Line {line} is a title or a comment, so its terminal state {value} is not read. Use a column done."
            for line, setting, value in self.remarked
            if setting == "terminal" and not terminal and not any(columns["done"])
        ]
        mdp = MDP(rows, horizon, start, discount=discount, notes=dict.fromkeys(self.notes + self.repairs.notes()))
        if len(rows) > MANY_ROWS:  # or each later collection would look through them all
            gc.freeze()
        if paying and convention is None:
            terminal_rewards.require_unreached(mdp, columns, paying)
        self._require_as_remarked(mdp)
        return mdp

    def _require_as_remarked(self, mdp: MDP) -> None:
        """A comment is no setting. But where one disagrees with a default, the default is unlikely to be meant."""
        for line, setting, value in self.remarked:
            if setting == "terminal" or getattr(self, setting) is not None:
                continue
            if setting == "start":
                used = mdp.states[next(iter(mdp.start))]
                differs = value in mdp.states and value != used
            else:
                used, differs = getattr(mdp, setting), False
                with suppress(InvalidInput):
                    differs = rounding.reward(Spelling((), ",")(value, small=setting == "discount")) != used
            if differs:
                raise InvalidInput(
                    f"line {line} is a title or a comment that gives the {setting} as {value}, and it would otherwise "
                    f"be {used}. Choose with --{setting}; in Python, {setting}=."
                )

    def _named_parts(self, source: Any) -> Mapping[Any, Any]:
        if isinstance(source, MDP):
            self.notes += source.notes
            return source.to_json()
        if isinstance(source, DataTable) or hasattr(source, "columns") or environments.is_table(source):
            return {"transitions": source}
        if isinstance(source, list | tuple):
            are_arrays = 2 <= len(source) <= 3 and not any(isinstance(part, Mapping) for part in source)
            return dict(zip(("P", "R", "discount"), source, strict=False)) if are_arrays else {"transitions": source}
        if not isinstance(source, Mapping):
            return environments.describe(source, self.notes, self.start is not None, self.horizon is not None)
        if self.suffix != ".npz" and {self.headings[key] for key in source} >= set(
            REQUIRED
        ):  # a table, column by column
            if len({len(column) for column in map(flat, source.values())}) > 1:
                raise InvalidInput("the columns differ in length.")
            rows = zip(*map(flat, source.values()), strict=True)
            return {"transitions": [dict(zip(source, row, strict=True)) for row in rows]}
        source = self.headings.renamed(source) if self.headings.own else source
        if not _has_dynamics(source) and (inside := {str(k): v for k, v in source.items() if self._holds_model(v)}):
            shared = {key: value for key, value in source.items() if str(key) not in inside}
            return {**shared, **self.headings.renamed(inside[self._choose(inside)])}
        return source if self.suffix else {key: source[key] for key in source if key != "features"}  # of a built-in

    def _holds_model(self, data: object) -> bool:
        return isinstance(data, Mapping) and _has_dynamics({self.headings.part(key) or key: None for key in data})

    def _choose(self, models: Collection[str], default: str | None = None) -> str:
        chosen, self.model = self.model or default, None
        if chosen in models or (chosen is None and len(models) == 1):
            return chosen or next(iter(models))
        listed = ", ".join(list(models)[:10]) + ", ..." * (len(models) > 10)
        cause = "it holds several models" if chosen is None else f"it has no model {chosen!r}"
        raise InvalidInput(f"{cause}. Choose one of {listed} with --model; in Python, model=.")

    def _columns(self, parts: dict[str, Any]) -> Columns:
        listed, headings = parts.pop("transitions", None), self.headings
        if listed is None and "R" not in parts and isinstance(parts.get("P"), Mapping):
            listed = parts.pop("P")
        if "R" in parts and "P" not in parts and listed is not None:  # as in transitions=P, rewards=R
            parts["P"], listed = listed, None
        if listed is None and ("P" in parts or "next" in parts) and "R" in parts:
            return self._of_model(self._from_arrays(parts))
        if stray := [
            part for part in ("P", "R", "next", "s_indices", "a_indices") if part in parts and listed is not None
        ]:
            raise InvalidInput(f"it has both transitions and {stray[0]!r}. Keep one.")
        if self.axes is not None:
            raise InvalidInput("--axes goes with arrays P and R, and this MDP lists its transitions.")
        if isinstance(listed, Columns):
            headings.require_own(())
            return self._of_model(listed)
        if isinstance(listed, Mapping):
            listed = environments.transitions(listed)
        if hasattr(listed, "columns"):
            listed = from_frame(listed)
        if isinstance(table := listed, DataTable):
            columns, self.remarked = read_columns(table, REQUIRED, OPTIONAL, self.notes, headings)
            self.is_craam = "idstatefrom" in table.text[:10_000]
        elif isinstance(listed, list | tuple):
            columns = outcomes.from_rows(listed, headings)
        else:
            raise InvalidInput(
                "an MDP needs 'transitions', with one entry an outcome, or the arrays 'P' and 'R'. "
                "--columns P=KEY,R=KEY names other keys."
            )
        return self._of_model(outcomes.read(columns))

    def _of_model(self, columns: Columns) -> Columns:
        listed = columns.pop("model", [])
        if models := dict.fromkeys(model for model in listed if model is not None):
            with naming("the column idoutcome" if self.is_craam else "the column of models"):
                chosen = self._choose(models)
            columns = outcomes.where(columns, (model in (chosen, None) for model in listed))
        if self.model is not None:
            raise InvalidInput("--model chooses among several models, and this MDP has only one.")
        return columns

    def _from_arrays(self, parts: dict[str, Any]) -> Columns:
        from verify.formats.arrays import transitions

        self.headings.require_own(())
        by_pair = {key: value for key, value in parts.items() if key != "done" or not _goes_by_state(value)}
        if "done" in by_pair:
            del parts["done"]
        return transitions(by_pair, as_lists(parts.get("axes")) if self.axes is None else self.axes)

    def _discount(self, parts: dict[str, Any], by_row: list[Any]) -> Fraction:
        if self.discount is not None:
            return self.discount
        own = sorted({_read_discount(x) for x in (parts.get("discount"), *by_row) if x is not None})
        if len(own) > 1:
            raise InvalidInput(
                f"it has the discounts {brief(own[0])} and {brief(own[-1])}. Choose one with --discount."
            )
        return own[0] if own else Fraction(1)

    def _horizon(self, parts: dict[str, Any], steps: set[Any], discount: Fraction) -> int:
        if self.horizon is not None:
            return self.horizon
        if "horizon" in parts:
            own = _read_horizon(parts["horizon"])
            if discount != 1 and own != INFINITE:
                self.notes.append(f"The return stops at the MDP's own horizon, {own}. --horizon inf lifts it.")
            return own
        if not steps or not all(steps):
            if discount != 1:
                return INFINITE
            raise InvalidInput(
                "the MDP has no horizon. Give --horizon, which is inf to run until the end; in Python, horizon=."
            )
        last: int = max(steps)
        self.notes.append(f"The horizon is the last step listed, {last}.")
        return last


def _read_horizon(given: object) -> int:
    if str(number := _single(given)).strip().casefold() in ("inf", "+inf", "infinity", "infinite", "∞"):
        return INFINITE
    with suppress(InvalidInput):
        number = whole(number, "the horizon")
    return require_horizon(number)


def _read_discount(given: object) -> Fraction:
    with naming("the discount"):
        return rounding.reward(_single(given))


def _single(given: object) -> object:
    """MATLAB keeps a number as a matrix."""
    return entries[0] if len(entries := flat(given)) == 1 else entries


def _has_dynamics(data: object) -> bool:
    return isinstance(data, Mapping) and any(part_named(key) in ("transitions", "P") for key in data)


def _goes_by_state(done: Any) -> bool:
    entries = done if isinstance(done, list | tuple) else []
    return getattr(done, "ndim", 1) <= 1 and not any(
        isinstance(x, list | tuple) or getattr(x, "ndim", 0) for x in entries
    )
