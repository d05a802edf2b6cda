"""Random models are written in each form that a format allows, and must come back as they were."""

import random
import re
from collections import Counter
from fractions import Fraction
from importlib.util import find_spec
from itertools import product

import pytest

from verify import InvalidInput, evaluate, load_mdp

SEEDS = range(25)
ROWS = ([1], ["0.5", "0.5"], ["0.25", "0.75"], ["0.2", "0.3", "0.5"])
needs_storm = pytest.mark.skipif(not find_spec("stormpy"), reason="stormpy is an extra")


@pytest.fixture
def saved(tmp_path):
    def save(files, rng=None):
        """As people save them, if there is a random source. The first file is the one to open."""
        for name, text in files.items():
            text = text.replace("\n", rng.choice(["\n", "\r\n"])) if rng else text
            (tmp_path / name).write_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig"]) if rng else "utf-8"))
        return tmp_path / next(iter(files))

    return save


def outcomes(mdp):
    """The chance of each (state, the action's place in it, next state, reward)."""
    found = Counter()
    for s, offered in zip(mdp.states, mdp.table(0), strict=True):
        for a, own in offered.items():
            for o in own:
                found[s, mdp.actions[a], mdp.states[o.next], o.reward] += o.probability
    return found


def random_row(rng, size):
    chances = rng.choice([row for row in ROWS if len(row) <= size])
    return dict(zip(rng.sample(range(size), len(chances)), map(str, chances), strict=True))


def cassandra(rng):
    """A file, and its outcomes, from dense tables on which each statement is played in turn."""
    sizes = {"a": rng.randint(1, 3), "s": rng.randint(2, 4), "o": rng.randint(2, 3) if rng.random() < 0.6 else 0}
    names = {k: [rng.choice(["", f"{k}-"]) + "{}"] * n for k, n in sizes.items()}
    names = {k: [name.format(n) for n, name in enumerate(own)] for k, own in names.items()}
    listed = {k: len(own) if own[:1] == ["0"] else " ".join(own) for k, own in names.items()}
    sign, first = rng.choice([1, -1]), rng.randrange(sizes["s"])
    lines = ["discount: 0.9 # a comment: T: *", f"values: {'reward' if sign > 0 else 'cost'}"]
    lines += [
        f"states: {listed['s']}",
        f"actions : {listed['a']}",
        *[f"observations: {listed['o']}"] * bool(sizes["o"]),
    ]
    rng.shuffle(lines)
    others = " ".join(name for n, name in enumerate(names["s"]) if n != first)
    vector = " ".join("1.0" if n == first else "0.0" for n in range(sizes["s"]))
    starts = [f": {names['s'][first]}", f" include: {first}", f" exclude: {others}", f":\n{vector}"]
    lines.append("start" + rng.choice(starts))

    def index(kind):
        n = rng.choice([None, *range(sizes[kind])])
        return ("*", range(sizes[kind])) if n is None else (rng.choice([names[kind][n], str(n)]), [n])

    tables = {"T": {}, "O": {}, "R": {}}
    for key, kind in (("T", "s"), ("O", "o"))[: 1 + bool(sizes["o"])]:
        size = sizes[kind]
        for n in range(6):
            (a, actions), (s, states) = index("a") if n else ("*", range(sizes["a"])), index("s")
            form = rng.choice(
                ["matrix", "uniform", "identity"][: 2 + (key == "T")] + ["row", "entries", "even", "reset"] * bool(n)
            )
            rows = dict.fromkeys(states, random_row(rng, size))
            dense = lambda row: " ".join(row.get(t, "0") for t in range(size))  # noqa: B023, E731
            if form in ("matrix", "uniform", "identity"):
                even = dict.fromkeys(range(size), Fraction(1, size))
                rows = {
                    t: {"uniform": even, "identity": {t: 1}}.get(form) or random_row(rng, size)
                    for t in range(sizes["s"])
                }
                lines.append(f"{key}: {a}\n" + ("\n".join(map(dense, rows.values())) if form == "matrix" else form))
            elif form == "entries":
                lines += [f"{key}:{a}:{s}:* 0.0", *(f"{key}: {a} : {s} : {t} {p}" for t, p in rows[states[0]].items())]
            elif form == "even":
                rows = dict.fromkeys(states, dict.fromkeys(range(size), Fraction(1, size)))
                lines.append(f"{key}: {a} : {s} uniform")
            elif form == "reset" and key == "T":
                rows = {t: {first: 1} for t in states}
                lines.append(f"T: {a} : {s} reset")
            else:
                lines.append(f"{key}: {a} : {s}\n{dense(rows[states[0]])}")
            tables[key] |= {(u, t): row for u in actions for t, row in rows.items()}
    axes = "asso"[: 3 + bool(sizes["o"])]
    for _ in range(5):
        given = [index(kind) for kind in axes[: len(axes) - rng.randrange(3)]]
        numbers = {
            rest: rng.choice(["-2", "+1.5", "0", "3e1"])
            for rest in product(*(range(sizes[k]) for k in axes[len(given) :]))
        }
        lines.append(f"R: {' : '.join(word for word, _ in given)}\n{' '.join(numbers.values())}")
        tables["R"] |= {own + rest: x for own in product(*(ns for _, ns in given)) for rest, x in numbers.items()}
    truth = Counter()
    for (a, s), row in tables["T"].items():
        for t, p in row.items():
            for o, q in tables["O"].get((a, t), {None: 1}).items():
                reward = sign * Fraction(tables["R"].get((a, s, t, o)[: len(axes)], 0))
                truth[names["s"][s], names["a"][a], names["s"][t], reward] += Fraction(p) * Fraction(q)
    return "\n".join(lines) + "\n", truth, names["s"][first]


@pytest.mark.parametrize("seed", SEEDS)
def test_cassandras_files_come_back(seed, saved):
    text, truth, start = cassandra(rng := random.Random(seed))
    mdp = load_mdp(saved({rng.choice(["m.mdp", "m.POMDP"]): text}, rng))
    assert (outcomes(mdp), [mdp.states[s] for s in mdp.start], mdp.discount) == (truth, [start], Fraction(9, 10))
    assert any("underlying MDP" in note for note in mdp.notes) == ("observations" in text)


def checkers_model(rng):
    """Choices as (state, number, label, row), and for each of two reward models, a reward by state and by choice."""
    size, is_chain = rng.randint(2, 5), rng.random() < 0.3
    labels = [""] if is_chain else ["", "go", "stay"]
    counts = [1 if is_chain else rng.randint(1, 3) for _ in range(size)]
    choices = [
        (s, k, label, random_row(rng, size))
        for s in range(size)
        for k, label in enumerate(rng.sample(labels, counts[s]))
    ]
    draw = lambda count: [rng.choice(["0", "0", "2", "-0.5"]) for _ in range(count)]  # noqa: E731
    rewards = {name: (draw(size), draw(len(choices))) for name in ("time", "fuel")}
    truth = Counter()
    for (s, k, label, row), paid in zip(choices, rewards["fuel"][1], strict=True):
        for t, p in row.items():
            truth[str(s), label or str(k), str(t), Fraction(paid) + Fraction(rewards["fuel"][0][s])] += Fraction(p)
    return size, is_chain, choices, rewards, truth


def as_drn(rng, size, is_chain, choices, rewards):
    lines = [
        "// Exported by storm",
        f"@type: {'DTMC' if is_chain else 'MDP'}",
        *["@value_type: double"] * rng.randrange(2),
    ]
    lines += [
        "@parameters",
        "",
        "@placeholders",
        "$0 : (1)/(2)",
        "@reward_models",
        "time fuel ",
        "@nr_states",
        str(size),
    ]
    lines += [*["@nr_choices", str(len(choices))] * rng.randrange(2), "@model"]
    for n, (s, k, label, row) in enumerate(choices):
        if not k:
            lines += [
                f"state {s} [{', '.join(own[0][s] for own in rewards.values())}]" + ' init "a goal"' * (s == 1),
                "//[x=1]",
            ]
        lines.append(
            f"\taction {label or rng.choice([k, '__NOLABEL__'])} [{', '.join(own[1][n] for own in rewards.values())}]"
        )
        lines += [f"\t\t{t} : {rng.choice([p, Fraction(p), p.replace('0.5', '$0')])}" for t, p in row.items()]
    return {"m.drn": "\n".join(lines) + "\n"}


def as_explicit(rng, size, is_chain, choices, rewards):
    style = rng.choice(["prism", "rows", "pexp", "storm"])

    def listing(rows, is_labelled):
        lines = []
        for (s, k, label, _), row in zip(choices, rows, strict=True):
            label = f" {label}" * bool(label and is_labelled)
            if style == "rows":
                lines.append(" ".join([str(s), *(f"{x}:{t}" for t, x in row.items())]) + label)
            else:
                lines += [f"{s} {'' if is_chain else f'{k} '}{t} {x}{label}" for t, x in row.items()]
        counts = f"{size} {'' if is_chain else f'{len(choices)} '}{sum(map(len, rows))}"
        return [counts, *lines][style == "storm" :]

    kind = "DTMC" if is_chain else "MDP"
    files = {
        "m.tra": [
            kind.lower() if style == "storm" else f"# Transitions ({kind})",
            *listing([c[3] for c in choices], True),
        ]
    }
    files["m.sta"] = ["# States", "(x,y)", *(f"{s}:({s},true)" for s in range(size))]
    files["m.lab"] = (
        ["#DECLARATION", "init a", "#END", "1 init a"] if style == "storm" else ["# Labels", '0="init" 1="a"', "1: 0 1"]
    )
    for n, (name, (by_state, by_choice)) in enumerate(rewards.items(), 1):
        paid = [f"{s} {x}" for s, x in enumerate(by_state) if x != "0"]
        moves = listing(
            [dict.fromkeys(c[3] if x != "0" else (), x) for c, x in zip(choices, by_choice, strict=True)], False
        )
        if style == "storm":
            files |= {f"m.{name}.state.rew": paid, f"m.{name}.trans.rew": moves}
        else:
            files[f"m{n}.srew"] = [f'# Reward structure "{name}"', "# State rewards", f"{size} {len(paid)}", *paid]
            files[f"m{n}.trew"] = [f'# Reward structure "{name}"', "# Transition rewards", *moves]
    texts = {name: "".join(f"{line}{rng.choice(['', ' '])}\n" for line in lines) for name, lines in files.items()}
    return {"m.pexp": "\n".join(texts.values())} if style == "pexp" else texts


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("write", [as_drn, as_explicit])
def test_a_model_checkers_files_come_back(seed, write, saved):
    *model, truth = checkers_model(rng := random.Random(seed))
    file = saved(write(rng, *model), rng)
    mdp = load_mdp(file, model="fuel")
    assert (outcomes(mdp), [mdp.states[s] for s in mdp.start], mdp.is_until_the_end) == (truth, ["1"], True)
    with pytest.raises(InvalidInput, match=r"rewards: it holds several models\. Choose one of (time, fuel|fuel, time)"):
        load_mdp(file)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("write", [None, as_drn, as_explicit])
def test_a_bad_line_is_named(seed, write, saved):
    rng = random.Random(seed)
    files = write(rng, *checkers_model(rng)[:-1]) if write else {"m.mdp": cassandra(rng)[0]}
    numbers = [
        (name, n, found)
        for name, text in files.items()
        for n, line in enumerate(text.splitlines(), 1)
        for found in re.finditer(r"(?<![\w.($=,-])\d[\d.]*(?![\w,)])", line)
        if not re.match(r"#|//|\$|states|actions|observations|\taction \d", line)
        and not (name.endswith("sta") and found.start())
    ]
    name, n, found = rng.choice(numbers)
    lines = files[name].splitlines()
    lines[n - 1] = found.string[: found.start()] + "x7" + found.string[found.end() :]
    where = f"{re.escape(name)}[:,] line {n}[:,]"
    with pytest.raises(InvalidInput, match=where):
        load_mdp(saved(files | {name: "\n".join(lines)}), model="fuel" if write else None)


DIE = {
    "m.tra": "4 5 7\n0 0 0 0.5 flip\n0 0 1 0.25 flip\n0 0 2 0.25 flip\n0 1 1 1 buy\n1 0 3 1\n2 0 2 1\n3 0 3 1\n",
    "m.lab": '0="init" 1="deadlock" 2="won" 3="lost"\n0: 0\n1: 2\n2: 3\n',
    "m.sta": "(x)\n0:(5)\n1:(6)\n2:(7)\n3:(8)\n",
    "m.srew": "4 3\n0 1\n1 100\n3 1\n",
    "m.trew": "4 5 1\n0 1 1 4\n",
}


def test_a_goal_ends_the_episode_and_costs_are_negated(saved):
    file = saved(DIE)
    assert [evaluate(file, goal="won,lost", costs=costs).value for costs in (False, True)] == [5, -2]
    assert evaluate(file, goal="lost", model="reach").value == Fraction(1, 2)
    assert evaluate(file, goal="won", model="reach", start="(6)").value == 1
    with pytest.raises(InvalidInput, match="is infinite: a policy can stay for ever in the loop through '3'"):
        evaluate(file)


@pytest.mark.parametrize(
    ("files", "options", "complaint"),
    [
        (
            DIE | {"m.tra": DIE["m.tra"].removesuffix("3 0 3 1\n")},
            {},
            "after 6 transitions, but its first line promises 7",
        ),
        (DIE | {"m.trew": "4 5 1\n0 1 2 4\n"}, {}, "m.trew, line 2: the model has no such transition"),
        (DIE | {"m.tra": "# Transitions (CTMC)\n1 1\n0 0 2\n"}, {}, "type is CTMC"),
        (DIE, {"goal": "win"}, "the labels are deadlock, init, lost, won"),
        ({"m.lab": DIE["m.lab"]}, {}, "Give the .tra file"),
        ({"m.drn": "@type: MDP\n@parameters\np q\n"}, {}, "line 3: it has the parameters p q"),
        ({"m.drn": "@type: DTMC\n@nr_states\n2\n@model\nstate 0\n action 0\n  0 : 1\n"}, {}, "after 1 states"),
        ({"m.mdp": "states: 2\nactions: 1\nT: 0\n0.5 0.4\n0 1"}, {}, "line 3: .*state '0' sum to 0.9"),
        ({"m.mdp": "states: 2\nactions: 1\nT: 0 : 0 : 0 1"}, {}, "no probability for action '0' and state '1'"),
        ({"m.mdp": "states: 2\nactions: 1\nT: 0 identity\ngoal: 1"}, {}, "line 4: 'goal' is neither"),
        ({"m.mdp": "states: 90000\nactions: 2\nT: * uniform"}, {}, "transitions; the limit is"),
        ({"m.mdp": "states: 1\nactions: 1\nT: * identity"}, {"goal": "x"}, "--goal goes with"),
        ({"m.rddl": "domain nav {\n requirements = { a, b };\n}"}, {}, "names no format.*Cassandra's"),
        ({"m.yaml": "{states: [a, b]}"}, {}, "The formats are"),
        ({"m.bin": "\0\1\2"}, {}, "The formats are"),
    ],
    ids=range(15),
)
def test_a_bad_file_is_refused_by_its_cause(files, options, complaint, saved):
    with pytest.raises(InvalidInput, match=complaint):
        load_mdp(saved(files), **options)


WALK = """mdp
const int N;
module walk
  x : [0..N];
  [step] x < N -> 1/3 : (x'=x+1) + 2/3 : true;
  [leap] x < N -> (x'=x+1);
endmodule
rewards "time" [step] true : 1; [leap] true : 3.5; endrewards
"""


@needs_storm
def test_storm_builds_a_prism_model(saved):
    file = saved({"m.prism": WALK})
    found = evaluate(file, constants="N=4", goal="x>=2", costs=True)
    assert (found.value, found.policy["x=0"]) == (-6, "step")
    with pytest.raises(InvalidInput, match="Give --constants N=VALUE"):
        load_mdp(file)


@needs_storm
@pytest.mark.slow
def test_storm_builds_a_jani_model_and_we_read_what_it_exports(saved, tmp_path):
    import stormpy

    program, _ = stormpy.instantiate_constants(stormpy.parse_prism_program(saved({"m.prism": WALK})), "N=4")
    stormpy.io.export_jani_to_file(tmp_path / "m.jani", program.to_jani([])[0])
    stormpy.io.export_to_drn(stormpy.build_model(program), tmp_path / "m.drn")
    assert [evaluate(tmp_path / name, costs=True).value for name in ("m.jani", "m.drn")] == [-12, -12]


@needs_storm
@pytest.mark.parametrize("seed", range(6))
def test_total_rewards_are_those_of_storms_exact_engine(seed, tmp_path):
    from tests.benchmarks.until_the_end import as_prism, random_rows, storms_value

    rows = random_rows(25, seed)
    (file := tmp_path / "m.prism").write_text(as_prism(rows, 25))
    assert evaluate(rows, horizon="inf").value == storms_value(file)[0]
