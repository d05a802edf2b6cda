"""SF-LSVI and its instruments, compiled, for tabular and linear classes. On the same draws it acts as `plain` does.

The shortest loops use `while` on unsigned indices, which LLVM does not vectorise: its guards would cost more.
"""

from math import frexp, inf, sqrt

from numba import uint64

from verify.learning.arena.arrays import Floats, Indices, Model
from verify.learning.arena.compiled_draws import drawn_start, drawn_transition
from verify.learning.arena.compiling import compiled, inlined
from verify.learning.arena.traces import LOWEST_POWER, TIE, TOLERANCE
from verify.learning.arena.world import Truth
from verify.learning.sf_lsvi.memory import LEARNED, TRUE, Geometry, Ledger, Memory, Settings

COVERAGE, OPTIMISM, SURPLUS, DECOMPOSITION, MOMENTS = range(5)  # the order of traces.CHECKS
CONFIDENT, SURPLUS_WIDTH, BONUS_WIDTH = range(5, 8)  # and of traces.ASSUMED
# Relative sizes below which two columns are orthogonal, and an eigenvalue is zero.
ORTHOGONAL, NULL = 1e-12, 1e-23
MAX_ITERATIONS = 60


@inlined
def _diagonalise(columns: Floats, spectrum: Floats, rank: int, visits: Floats) -> None:
    """One-sided Jacobi: rotate the features until the data make them orthogonal. One episode disturbs them little."""
    for _ in range(MAX_ITERATIONS):
        trace = 0.0
        for i in range(rank):
            square = 0.0
            for p in range(len(visits)):
                square += visits[p] * columns[i, p] ** 2
            spectrum[i] = square
            trace += square
        rotated = False
        for i in range(rank):
            for j in range(i):
                cross = 0.0
                for p in range(len(visits)):
                    cross += visits[p] * columns[i, p] * columns[j, p]
                a, b = spectrum[i], spectrum[j]
                if min(a, b) > NULL * trace / 100 and cross**2 > ORTHOGONAL**2 * a * b:
                    ratio = (b - a) / (2 * cross)
                    tangent = (1.0 if ratio >= 0 else -1.0) / (abs(ratio) + sqrt(1 + ratio**2))
                    cosine = 1 / sqrt(1 + tangent**2)
                    for p in range(len(visits)):
                        x, y = columns[i, p], columns[j, p]
                        columns[i, p], columns[j, p] = cosine * (x - tangent * y), cosine * (y + tangent * x)
                    spectrum[i], spectrum[j], rotated = a - tangent * cross, b + tangent * cross, True
        if not rotated:
            for i in range(rank):
                if spectrum[i] <= NULL * trace:
                    spectrum[i] = 0.0
            return


@inlined
def _refresh(geometry: Geometry, memory: Memory, settings: Settings) -> None:
    r"""New eigenbases, and the widths $2\sqrt{2\beta}\,\|x\|_{(V + \lambda I)^{-1}}$ of the outer ellipsoid."""
    ridge = settings.beta / (4 * geometry.radius[0] ** 2)
    for layer in range(len(memory.visits)):
        for n in range(settings.orders):
            _diagonalise(
                geometry.columns[layer, n], geometry.spectrum[layer, n], geometry.rank[n], memory.visits[layer]
            )
        reach = memory.reach[layer]
        for p in range(len(reach)):
            reach[p] = 0.0
        for i in range(geometry.rank[0]):
            scale = 8 * settings.beta / (geometry.spectrum[layer, 0, i] + ridge)
            for p in range(len(reach)):
                reach[p] += scale * geometry.columns[layer, 0, i, p] ** 2
        for p in range(len(reach)):
            reach[p] = min(sqrt(reach[p]), geometry.diameter[p])


@inlined
def _regress(geometry: Geometry, layer: int, n: int, values: Floats) -> None:
    """Replace the sums of targets in `values` by the least-squares fit with bounded weights, of least norm."""
    columns, spectrum, weights = geometry.columns[layer, n], geometry.spectrum[layer, n], geometry.weights
    for i in range(geometry.rank[n]):
        total = 0.0
        for p in range(len(values)):
            total += columns[i, p] * values[p]
        weights[i] = total
    multiplier = 0.0
    for _ in range(MAX_ITERATIONS):  # Newton's method on 1/norm, which rises to the root from below
        square, slope = 0.0, 0.0
        for i in range(geometry.rank[n]):
            if spectrum[i] > 0:
                inverse = 1 / (spectrum[i] + multiplier)
                square += (weights[i] * inverse) ** 2
                slope += (weights[i] * inverse) ** 2 * inverse
        if square <= geometry.radius[n] ** 2 * (1 + ORTHOGONAL):
            break
        multiplier += (sqrt(square) / geometry.radius[n] - 1) * square / slope
    for p in range(len(values)):
        values[p] = 0.0
    for i in range(geometry.rank[n]):
        if spectrum[i] > 0:
            weight = weights[i] / (spectrum[i] + multiplier)
            for p in range(len(values)):
                values[p] += weight * columns[i, p]


@inlined
def _sums(
    memory: Memory, counts: Floats, following: Floats, orders: int, t: int, end: int
) -> tuple[float, float, float, float]:
    """The sum of the targets of transitions `t` up to `end`, and their true mean, for each of the first two moments."""
    total, mean, total_2, mean_2 = 0.0, 0.0, 0.0, 0.0
    while t < end:
        row = memory.rows[t]
        count, value = counts[row["slot"]], following[0, row["next"]]
        y = row["reward"] + value
        total, mean = total + count * y, mean + row["chance"] * y
        if orders > 1:
            y = row["square"] + row["slope"] * value + following[1, row["next"]]
            total_2, mean_2 = total_2 + count * y, mean_2 + row["chance"] * y
        t += uint64(1)
    return total, mean, total_2, mean_2


@inlined
def _average(total: float, visits: float, settings: Settings) -> float:
    """The tabular class's least-squares fit."""
    return min(total / max(visits, 1.0), settings.ceiling)


@inlined
def _clip(value: float, model: Model) -> float:
    return max(min(value, float(model.horizon)), 0.0)


@inlined
def _fit(model: Model, memory: Memory, geometry: Geometry | None, settings: Settings, backup: int, h: int) -> None:
    """Lines 5-6, with the true backup beside the fit. A pair without data costs nothing."""
    layer, following = min(h, len(memory.visits) - 1), memory.sketch[backup, h + 1]
    counts, visits = memory.counts[layer], memory.visits[layer]
    bounds, fit, target = model.transitions[h], memory.fit, memory.target
    for p in range(len(visits)):
        t, end = uint64(bounds[p]), uint64(bounds[p + 1] if visits[p] > 0 or backup == TRUE else 0)
        fit[0, p], target[0, p], total_2, mean_2 = _sums(memory, counts, following, settings.orders, t, end)
        if settings.orders > 1:
            fit[1, p], target[1, p] = total_2, mean_2
    for n in range(2, settings.orders):
        for p in range(len(visits)):
            total, mean = 0.0, 0.0
            for t in range(bounds[p], bounds[p + 1] if visits[p] > 0 or backup == TRUE else 0):
                y = model.shift[n, 0, t]
                for j in range(n + 1):
                    y += model.shift[n, j + 1, t] * following[j, model.next[t]]
                total, mean = total + counts[model.slot[t]] * y, mean + model.probability[t] * y
            fit[n, p], target[n, p] = total, mean
    for n in range(settings.orders):
        if geometry is None:
            for p in range(len(visits)):
                fit[n, p] = _average(fit[n, p], visits[p], settings)
        else:
            _regress(geometry, layer, n, fit[n])


@inlined
def _note(ledger: Ledger, check: int, left: float, right: float, model: Model, h: int, option: int) -> None:
    reading = ledger.current[check]
    if left - right > reading[0]:
        reading[0], reading[1], reading[2], reading[3] = left - right, left, right, ledger.totals[3]
        reading[4], reading[5], reading[6] = h + 1, model.state[option], model.action[option]


@inlined
def _hankel_entry(sketch: Floats, s: int, H: int, n: int) -> float:
    return 1.0 if n == 0 else float(sketch[n - 1, s]) / H


@inlined
def _are_moments(sketch: Floats, s: int, H: int, work: Floats) -> bool:
    """Hausdorff's conditions on [0, H]: two Hankel matrices are positive semidefinite. Cholesky decides."""
    N = len(sketch)
    for upper in range(2):
        lowest = upper if N % 2 == 0 else 1 - upper
        size = (N - lowest - upper) // 2 + 1
        for i in range(size):
            for j in range(i + 1):
                entry = _hankel_entry(sketch, s, H, i + j + lowest) + (TOLERANCE if i == j else 0.0)
                if upper:
                    entry -= _hankel_entry(sketch, s, H, i + j + lowest + 1)
                for k in range(j):
                    entry -= work[i, k] * work[j, k] / work[k, k]
                work[i, j] = entry
            if work[i, i] <= 0:
                return False
    return True


@inlined
def _improve(
    model: Model,
    truth: Truth,
    memory: Memory,
    ledger: Ledger,
    geometry: Geometry | None,
    settings: Settings,
    h: int,
    fitted: bool,
) -> bool:
    """Lines 7-11, with the checks of optimism and coverage. Returns whether the policy changed.

    Unless `_fit` has run, each pair is fitted on the way, which saves several passes through memory.
    """
    step, layer, changed = uint64(h), uint64(min(h, len(memory.visits) - 1)), False
    options, sketch = model.options[step], memory.sketch[LEARNED, step]
    bounds, counts, following = model.transitions[step], memory.counts[layer], memory.sketch[LEARNED, h + 1]
    ceiling = settings.ceiling if geometry is None else inf
    distance, largest, culprit = 0.0, -1.0, uint64(0)
    shortfall, lowest, its_q = ledger.current[OPTIMISM, 0], uint64(0), 0.0
    doubt, doubted, doubted_q = ledger.current[CONFIDENT, 0], uint64(0), 0.0
    s, option = uint64(0), uint64(options[0])
    while s < uint64(len(options) - 1):
        best, chosen, its_bonus, its_fit_2 = -1.0, option, 0.0, 0.0
        last = uint64(options[s + uint64(1)])
        while option < last:
            p = model.pair[option]
            visits, reach = memory.visits[layer, p], memory.reach[layer, p]
            if fitted:
                second = uint64(settings.orders > 1)
                fit, target = memory.fit[0, p], memory.target[0, p]
                fit_2, target_2 = memory.fit[second, p], memory.target[second, p]
            else:
                t, end = uint64(bounds[p]), uint64(bounds[p + uint64(1)] if visits > 0 else 0)
                total, target, total_2, target_2 = _sums(memory, counts, following, settings.orders, t, end)
                fit, fit_2 = _average(total, visits, settings), _average(total_2, visits, settings)
            bonus = min(reach, fit) + min(reach, ceiling - fit) if geometry is None else reach
            q = _clip(fit + bonus, model)
            if q > best + TIE:
                best, chosen, its_bonus, its_fit_2 = q, option, bonus, fit_2
            if settings.instrumented:
                if truth.q[step, p] - q > shortfall:
                    shortfall, lowest, its_q = truth.q[step, p] - q, option, q
                # A pair without data has the target 0 here. Its Q is H, which no clipped backup exceeds.
                if geometry is None and min(target, float(model.horizon)) - q > doubt:
                    doubt, doubted, doubted_q = min(target, float(model.horizon)) - q, option, q
                error = (fit - min(target, ceiling)) ** 2
                if settings.orders > 1:
                    error += (fit_2 - min(target_2, ceiling)) ** 2
                for n in range(2, settings.orders):
                    error += (memory.fit[n, p] - min(memory.target[n, p], ceiling)) ** 2
                error *= visits
                distance += error
                if error > largest:
                    largest, culprit = error, option
            option += uint64(1)
        if best >= 0:  # otherwise the state offers no action at this step
            changed |= chosen != memory.policy[step, s]
            memory.policy[step, s], memory.bonus[step, s], sketch[0, s] = chosen, its_bonus, best
            if settings.orders > 1:
                sketch[1, s] = _clip(its_fit_2, model)
            for n in range(2, settings.orders):
                sketch[n, s] = _clip(memory.fit[n, model.pair[chosen]], model)
        s += uint64(1)
    if shortfall > ledger.current[OPTIMISM, 0]:
        _note(ledger, OPTIMISM, truth.q[step, model.pair[lowest]], its_q, model, h, lowest)
    if doubt > ledger.current[CONFIDENT, 0]:
        _note(ledger, CONFIDENT, doubted_q + doubt, doubted_q, model, h, doubted)
    if largest >= 0:
        _note(ledger, COVERAGE, distance, settings.beta, model, h, culprit)
    return changed


@inlined
def _check_moments(model: Model, memory: Memory, ledger: Ledger, h: int) -> None:
    for s in range(memory.policy.shape[1]):
        if model.options[h, s] < model.options[h, s + 1] and ledger.current[MOMENTS, 0] < 1:
            invalid = not _are_moments(memory.sketch[LEARNED, h], s, model.horizon, memory.hankel)
            _note(ledger, MOMENTS, 1.0 if invalid else 0.0, 0.0, model, h, memory.policy[h, s])


@inlined
def _follow(model: Model, memory: Memory, settings: Settings, backup: int, h: int) -> None:
    """Another backup of the learner's policy."""
    source = memory.target if backup == TRUE else memory.fit
    for s in range(memory.policy.shape[1]):
        if model.options[h, s] < model.options[h, s + 1]:
            for n in range(settings.orders):
                memory.sketch[backup, h, n, s] = _clip(source[n, model.pair[memory.policy[h, s]]], model)


@inlined
def _fixed(settings: Settings, instrumented: bool, orders: int) -> Settings:
    return Settings(settings.beta, settings.ceiling, settings.learns, instrumented, orders)


@inlined
def _plan(
    model: Model,
    truth: Truth,
    memory: Memory,
    ledger: Ledger,
    geometry: Geometry | None,
    settings: Settings,
    backup: int,
) -> int:
    """Lines 3-11; the other backups follow the policy so found. Returns the last step at which it changed, or -1."""
    changed, is_simple = -1, geometry is None and backup == LEARNED
    for h in range(model.horizon - 1, -1, -1):
        if is_simple and settings.orders == 2:  # as constants, N and `fitted` cost the inner loops no branch
            improved = _improve(model, truth, memory, ledger, geometry, _fixed(settings, True, 2), h, False)
        elif is_simple and not settings.instrumented:
            improved = _improve(model, truth, memory, ledger, geometry, _fixed(settings, False, 1), h, False)
        elif is_simple and settings.orders == 1:
            improved = _improve(model, truth, memory, ledger, geometry, _fixed(settings, True, 1), h, False)
        else:
            _fit(model, memory, geometry, settings, backup, h)
            if backup != LEARNED:
                _follow(model, memory, settings, backup, h)
                continue
            improved = _improve(model, truth, memory, ledger, geometry, settings, h, True)
        if settings.instrumented and ledger.current[MOMENTS, 0] < 1:
            _check_moments(model, memory, ledger, h)
        if improved:
            changed = max(changed, h)
    return changed


@inlined
def _backup(model: Model, h: int, option: int, following: Floats) -> float:
    p, total = model.pair[option], 0.0
    t = uint64(model.transitions[h, p])
    while t < model.transitions[h, p + 1]:
        total += model.probability[t] * (model.reward[t] + following[model.next[t]])
        t += uint64(1)
    return total


@inlined
def _play(model: Model, truth: Truth, memory: Memory, ledger: Ledger, settings: Settings, draw: Floats) -> None:
    """Lines 12-14, with the regret and its decomposition along the path."""
    start = s = drawn_start(model, draw[0])
    regret, allowance = truth.value[s] - memory.value[0, s], 0.0
    ledger.totals[0] += regret
    steps = 0
    for h in range(model.horizon):
        option, bonus = memory.policy[h, s], memory.bonus[h, s]
        t = drawn_transition(model, option, draw[h + 1])
        layer, p = min(h, len(memory.visits) - 1), model.pair[option]
        after = model.next[t]
        ledger.totals[1] += bonus
        if settings.instrumented:
            following = memory.sketch[LEARNED, h + 1, 0]
            target = _backup(model, h, option, following)
            noise = target - memory.value[h, s] - (following[after] - memory.value[h + 1, after])
            ledger.totals[2] += noise
            allowance += 2 * bonus + noise
            surplus, reach = memory.sketch[LEARNED, h, 0, s] - target, memory.reach[layer, p]
            _note(ledger, SURPLUS, surplus, 2 * bonus, model, h, option)
            _note(ledger, SURPLUS_WIDTH, surplus, min(float(model.horizon), 3 * reach), model, h, option)
            _note(ledger, BONUS_WIDTH, bonus, min(settings.ceiling, 2 * reach), model, h, option)
            if bonus > 0:
                mantissa, power = frexp(bonus)
                ledger.histogram[min(max(power - (mantissa == 0.5) - LOWEST_POWER, 0), len(ledger.histogram) - 1)] += 1
        if settings.learns:
            memory.counts[layer, model.slot[t]] += 1
            memory.path[h], steps = p, h + 1
        s = after
        if s == model.options.shape[1] - 1:
            break
    for h in range(steps):  # only now, since the widths above are those of earlier episodes
        layer, p = min(h, len(memory.visits) - 1), memory.path[h]
        memory.visits[layer, p] += 1
        memory.reach[layer, p] = sqrt(settings.beta / memory.visits[layer, p])
    if settings.instrumented:
        _note(ledger, DECOMPOSITION, regret, allowance, model, 0, memory.policy[0, start])


@inlined
def _tally(ledger: Ledger) -> None:
    covered = ledger.current[COVERAGE, 0] <= TOLERANCE
    for check in range(len(ledger.current)):
        reading = ledger.current[check]
        broken, tighter = reading[0] > TOLERANCE, reading[0] > ledger.tightest[check, 0]
        first = broken and ledger.failures[check, 0] == 0
        if tighter:  # as the first failure always is
            for field in range(len(reading)):
                ledger.tightest[check, field] = reading[field]
                if first:
                    ledger.first[check, field] = reading[field]
        ledger.failures[check, 0] += broken
        ledger.failures[check, 1] += broken and covered
        # The next episode need note only a reading that is a failure, or the tightest yet.
        reading[0] = min(ledger.tightest[check, 0], TOLERANCE)


@compiled
def run_episodes(
    model: Model,
    truth: Truth,
    memory: Memory,
    ledger: Ledger,
    geometry: Geometry | None,
    settings: Settings,
    draws: Floats,
    played: Indices,
) -> None:
    """Play one episode for each row of `draws`. The last also leaves the backups that measure the learned moments.

    Each episode's policy is copied to `played`, unless that is empty.
    """
    for k in range(len(draws)):
        ledger.totals[3] += 1
        if geometry is not None:
            _refresh(geometry, memory, settings)
        changed = -1
        for backup in range(3 if settings.instrumented and k == len(draws) - 1 else 1):
            changed = max(changed, _plan(model, truth, memory, ledger, geometry, settings, backup))
        for h in range(changed, -1, -1):  # the policy's true value: later steps keep theirs
            for s in range(memory.policy.shape[1]):
                if model.options[h, s] < model.options[h, s + 1]:
                    memory.value[h, s] = _backup(model, h, memory.policy[h, s], memory.value[h + 1])
        for h in range(model.horizon if len(played) else 0):
            for s in range(memory.policy.shape[1]):
                played[k, h, s] = memory.policy[h, s]
        _play(model, truth, memory, ledger, settings, draws[k])
        if settings.instrumented:
            _tally(ledger)
