"""The baselines of planner-bench speed. The arguments are the folders of the peers' scripts.

Each line of input is a JSON list: the name of a job below, and its arguments. A job prepares, and
returns the work to time. The answer is a line with the seconds that the work took.
"""
import contextlib
import functools
import io
import json
import sys
import time
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pyarrow as pa
import yaml
from scipy import linalg, optimize, stats

sys.path += sys.argv[1:]
import arx
import least_squares
import solve_numpy as peer

random = np.random.default_rng(0)
LAMBDA = 1e-7
TILE = 512  # rows of a kernel matrix at a time
BATCH = 8192  # runs simulated at a time


def nothing():
    return lambda: None


def load_json(path):
    return json.loads(Path(path).read_text())


def embedded_problem(log):
    return yaml.safe_load(pa.ipc.open_file(log).schema.metadata[b"planner.problem"])


# Files


def read_table(path):
    return {".arrow": pl.read_ipc, ".parquet": pl.read_parquet, ".csv": pl.read_csv}[Path(path).suffix](path)


def write_table(table, path):
    {".arrow": table.write_ipc, ".parquet": table.write_parquet, ".csv": table.write_csv}[Path(path).suffix](path)


def describe(path):
    """Each column's range, mean and gaps, the lengths of the runs, and whether a step is repeated."""
    def work():
        table = read_table(path)
        table.describe(percentiles=None)
        table.group_by("run").agg(pl.len(), pl.col("step").n_unique())
    return work


def convert(source, target):
    return lambda: write_table(read_table(source).sort("run", "step"), target)


def runs_of(log, problem):
    x, u = np.split(peer.read(log, problem["states"] + problem["controls"]), [len(problem["states"])], -1)
    return x, u[:, :-1]


def read_runs(log):
    problem = embedded_problem(log)
    return lambda: runs_of(log, problem)


def certify(policy, log, printed):
    def work():
        plans, problem = np.array([entry["u"] for entry in load_json(policy)["mixture"]]), embedded_problem(log)
        x, u = runs_of(log, problem)
        assert np.logical_or.reduce([(abs(u - plan) < .02).all((1, 2)) for plan in plans]).all()
        failures = peer.fails(problem["constraints"][0], problem["states"], x[:, 1:]).sum()
        assert failures == load_json(printed)["constraints"][0]["failures"]
        return stats.beta.ppf(.99, failures + 1, len(x) - failures)
    return work


# The built-in systems. Each function draws n runs, and returns their start, their step and their logging law.


def quadrotor(n):
    mass, drag, push = .9 + .2 * random.beta(2, 2, n), .02 * random.beta(2, 5, n), random.random((2, n))

    def step(x, u):
        p, v, after = x[::2], x[1::2], np.empty_like(x)
        a = u / mass - drag * abs(v) * v
        after[::2], after[1::2] = p + v + a / 2 + random.normal(0, .1, (2, n)), v + a
        return after

    def law(t, x):
        return push if t < 3 else np.clip(-.12 * (x[::2] - 10) - .6 * x[1::2], -1.1, 1.1)
    return random.uniform(-1, 1, (4, n)) * np.c_[[.5, .05, .5, .05]], step, law


def crane(n):
    rope = random.normal(4, .05, n) + .8 * (random.random(n) < .4)
    goal, stiffness, damping = random.uniform(7.5, 8.5, n), random.uniform(.09, .22, n), random.uniform(0, 4, n)

    def step(x, u):
        position, speed, swing, rate = x
        push = u[0] - .1 * speed + random.normal(0, .04, n)
        rate = rate - .1 * ((9.81 * np.sin(swing) + push * np.cos(swing)) / rope + .05 * rate) + random.normal(0, .001, n)
        return np.stack([position + .1 * (speed + .05 * push), speed + .1 * push, swing + .1 * rate, rate])

    def law(t, x):
        drive = min(.2 + t / 15, 1) * stiffness * (goal - x[0]) - 1.4 * np.sqrt(stiffness) * x[1] + damping * x[3]
        return np.clip(drive + random.normal(0, .05, (1, n)), -1.5, 1.5)
    return random.uniform(-1, 1, (4, n)) * np.c_[[.2, .02, .01, .01]], step, law


def roll(start, step, law, steps):
    """Returns the states and the controls, by step, variable and run."""
    x, u = [start], []
    for t in range(steps):
        u.append(law(t, x[-1]))
        x.append(step(x[-1], u[-1]))
    return np.array(x), np.array(u)


def collect(name, runs, out):
    """The logging law's controls, replayed on fresh runs."""
    system, steps = {"quadrotor": (quadrotor, 15), "crane": (crane, 120)}[name]

    def work():
        _, u = roll(*system(runs), steps)
        x, _ = roll(*system(runs)[:2], lambda t, _: u[t], steps)
        columns = np.concatenate([x, np.pad(u, [(0, 1), (0, 0), (0, 0)], constant_values=np.nan)], 1)
        table = dict(run=np.arange(runs).repeat(steps + 1), step=np.tile(np.arange(steps + 1), runs))
        write_table(pl.DataFrame(table | {f"v{k}": columns[:, k].T.ravel() for k in range(columns.shape[1])}), out)
    return work


def quadrotor_risk(policy, trials):
    problem, mixture, failures = yaml.safe_load(policy["problem"]), policy["mixture"], 0
    plans = np.stack([entry["u"] for entry in mixture], -1)
    for first in range(0, trials, BATCH):
        n = min(BATCH, trials - first)
        u = plans[..., random.choice(len(mixture), n, p=[entry["weight"] for entry in mixture])]
        x, _ = roll(np.zeros((4, n)), quadrotor(n)[1], lambda t, _: u[t], len(u))
        failures += peer.fails(problem["constraints"][0], problem["states"], x[1:].transpose(2, 0, 1)).sum()
    return failures / trials


def evaluate(policy, trials, printed):
    def work():
        risk = quadrotor_risk(load_json(policy), trials)
        assert abs(risk - load_json(printed)["constraints"][0]["risk"]) < 7 * np.sqrt(risk / trials)
    return work


def simulate_as_many(policy, printed):
    """Times 200,000 runs, and scales that to the runs that prepared and measured the compared methods."""
    def work():
        quadrotor_risk(load_json(policy), 200_000)
        work.scale = sum(row["simulator_runs"] + row["trials"] for row in load_json(printed)["methods"]) / 200_000
    return work


# Kernel dynamic programming on the double integrator


def recursion(log):
    """Embeds (x, u) -> x' on 400 centres. Returns the problem's start, and a recursion from any starts."""
    problem = embedded_problem(log)
    x, u = runs_of(log, problem)
    z, after = np.c_[x[:, :-1].reshape(-1, 2), u.reshape(-1)], x[:, 1:].reshape(-1, 2)
    centres, actions = z[random.permutation(len(z))[:400]], np.linspace(-1, 1, 11)[:, None]
    sigma = .25 * peer.median_distance(centres)
    features = peer.gaussian(z, centres, sigma)
    factor = linalg.cho_factor(features.T @ features + 1e-3 * np.eye(len(centres)))
    by_state, by_action = peer.gaussian(after, centres[:, :2], sigma), peer.gaussian(centres[:, 2:], actions, sigma)
    safe, arrived = (abs(after) <= 1).all(1), (abs(after) <= .4).all(1)

    def run(starts, price):
        """Without a price it minimises the risk alone, and the costs are left out."""
        values = np.stack([arrived * 1.] + [np.zeros(len(z))] * bool(price), 1)  # success, and the cost to go
        for t in reversed(range(problem["horizon"])):
            values[:, 0] *= safe
            weights = linalg.cho_solve(factor, features.T @ values, check_finite=False)
            states = by_state if t else peer.gaussian(starts, centres[:, :2], sigma)
            q = (states @ (weights[:, :, None] * by_action[:, None]).reshape(len(centres), -1)).reshape(len(states), -1, len(actions))
            q[:, 0] = np.clip(q[:, 0], 0, 1)
            q[:, 1:] = np.maximum(q[:, 1:], 0) + actions.T ** 2
            best = (q[:, 1] - price * q[:, 0] if price else -q[:, 0]).argmin(1)
            values = q[np.arange(len(q)), :, best]
        return values
    return np.array([[problem["start"][state] for state in problem["states"]]]), run


def dp(delta, log):
    """Bisects on the price of risk, for as many rounds as planner dp runs."""
    def work():
        (start, run), low, high = recursion(log), 1e-2, 1e3
        for _ in range(12):
            price = np.sqrt(low * high)
            low, high = (price, high) if 1 - run(start, price)[0, 0] > delta else (low, price)
    return work


def reach(points, log):
    return lambda: recursion(log)[1](read_table(points).to_numpy(), None)


def linear_mpc(log):
    """Fits a linear model, and finds the gain of unconstrained MPC for the cost of regulate.yaml."""
    plant = SimpleNamespace(preview=0, horizon=12)
    plant.score = lambda x, u, _: (None, (x[:, :-1] ** 2).sum((1, 2)) + (u ** 2).sum((1, 2)))

    def work():
        x, u = runs_of(log, embedded_problem(log))
        least_squares.controller(plant, (x, u, x[..., :0]), np.full(len(x), u.shape[1]), 1)
    return work


def control_steps(steps):
    """Times 120 steps of do-mpc on the integrator's task, without noise or risk, and scales that to so many."""
    with warnings.catch_warnings(action="ignore"):  # of optional parts that are not installed
        import do_mpc
    model = do_mpc.model.Model("discrete")
    x1, x2, u = (model.set_variable(*kind_and_name) for kind_and_name in [("_x", "x1"), ("_x", "x2"), ("_u", "u")])
    model.set_rhs("x1", x1 + .25 * x2 + .25 ** 2 / 2 * u)
    model.set_rhs("x2", x2 + .25 * u)
    model.setup()
    mpc = do_mpc.controller.MPC(model)
    mpc.set_param(n_horizon=12, t_step=.25, store_full_solution=False)
    mpc.settings.supress_ipopt_output()
    mpc.set_objective(lterm=u ** 2, mterm=x1 ** 2 + x2 ** 2)
    mpc.set_rterm(u=0.)
    for kind, name in [("_x", "x1"), ("_x", "x2"), ("_u", "u")]:
        mpc.bounds["lower", kind, name], mpc.bounds["upper", kind, name] = -1, 1
    mpc.setup()
    mpc.set_initial_guess()

    def work():
        for step in range(120):
            mpc.make_step(np.array([[-.6 + .03 * (step % 12)], [.1]]))
    work.scale = steps / 120
    return work


def predict(train, test):
    def work():
        with contextlib.redirect_stdout(io.StringIO()):
            arx.main(train, test, "y", "u")
    return work


# Library calls


def factor_gram(z):
    sigma = peer.median_distance(z)
    gram = peer.gaussian(z, z, sigma)
    gram.flat[::len(z) + 1] += LAMBDA * len(z)
    return linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False), sigma


def kernel_tiles(a, b, sigma):
    return (peer.gaussian(a[first:first + TILE], b, sigma) for first in range(0, len(a), TILE))


def conditional_mean(z, factor, sigma, f, queries):
    weights = linalg.cho_solve(factor, f, check_finite=False)
    return np.concatenate([tile @ weights for tile in kernel_tiles(queries, z, sigma)])


def mix(cost, rows, limits):
    return optimize.linprog(cost, rows, limits, np.ones((1, len(cost))), [1], options=dict(presolve=False))


def whole_runs(log):
    problem = embedded_problem(log)
    x, u = runs_of(log, problem)
    return problem, x, np.c_[x[:, 0], u.reshape(len(u), -1)]


def fit_direct(log):
    z = whole_runs(log)[2]
    return lambda: factor_gram(z)


def plan_direct(log):
    problem, x, z = whole_runs(log)
    factor, sigma = factor_gram(z)
    constraint, controls = problem["constraints"][0], z[:, x.shape[2]:]

    def work():
        success = 1. - peer.fails(constraint, problem["states"], x[:, 1:])
        rated = conditional_mean(z, factor, sigma, success, np.c_[0 * x[:, 0], controls])
        mix(abs(controls).sum(1), [1 - np.clip(rated, 0, 1)], [constraint["delta"]])
    return work


def regression(samples, inputs, outputs):
    return random.random((samples, inputs)), random.random((samples, outputs))


def embed_fit(*shape):
    x, _ = regression(*shape)
    return lambda: factor_gram(x)


def embed_mean(*shape):
    x, y = regression(*shape)
    factor, sigma = factor_gram(x)
    return lambda: conditional_mean(x, factor, sigma, y, x)


def embed_ridge(*shape):
    x, y = regression(*shape)
    return lambda: peer.fit_mean(x, x[:1], y, landmarks=200)


def embed_mmd(*shape):
    (x, _), (y, _) = regression(*shape), regression(*shape)
    return lambda: [sum(tile.sum() for tile in kernel_tiles(a, b, 2)) for a, b in [(x, x), (x, y), (y, y)]]


def embed_nystrom(samples, inputs, outputs, centres):
    x, y = regression(samples, inputs, outputs)

    def work():
        sigma, basis = peer.median_distance(x), x[:centres]
        features = peer.gaussian(x, basis, sigma)
        normal = features.T @ features + LAMBDA * samples * peer.gaussian(basis, basis, sigma)
        return linalg.cho_solve(linalg.cho_factor(normal), features.T @ y)
    return work


def mixture(columns):
    cost, *rows = random.random((3, columns))
    return lambda: mix(cost, rows, [.05, .05])


def cem(samples, steps, iterations):
    def work():
        plan = np.zeros(steps)
        for _ in range(iterations):
            u = plan + random.standard_normal((samples, steps))
            cost = 100 * (u.sum(1) - 6) ** 2 + np.einsum("ij,ij->i", u, u)
            plan = u[np.argpartition(cost, samples // 10)[:samples // 10]].mean(0)
    return work


@functools.lru_cache(1)  # later turns of a race reuse what the first prepared
def prepare(line):
    job, *args = json.loads(line)
    return globals()[job](*map(yaml.safe_load, args))


for request in sys.stdin:
    prepared = prepare(request)
    began = time.perf_counter()
    prepared()
    seconds = (time.perf_counter() - began) * getattr(prepared, "scale", 1)
    time.sleep(.05)  # idle BLAS and polars threads spin for a while, and would take a core from the next job
    print(seconds, flush=True)
