"""Solves a placement problem with CP-SAT or METIS: placers.py cp-sat|metis PROBLEM.json SECONDS.

Prints the placement as `rowfold place --json` does, or null if none was found within the capacities.
All nodes have one capacity, and all pieces a whole size.
"""

import itertools
import json
import math
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Graph:
    sizes: list[int]
    weights: list[dict[int, int]]  # what two pieces save on one node
    nodes: int
    capacity: int

    def saved(self, at: list[int]) -> int:
        return sum(w for u, row in enumerate(self.weights) for v, w in row.items() if u < v and at[u] == at[v])


def repair(g: Graph, at: list[int]) -> list[int] | None:
    """Empties overfull nodes, always by the move that loses least."""
    loads = [0] * g.nodes
    for u, node in enumerate(at):
        loads[node] += g.sizes[u]
    for full in range(g.nodes):
        while loads[full] > g.capacity:
            moves = []
            for u in (u for u, node in enumerate(at) if node == full):
                pull = [0] * g.nodes
                for v, w in g.weights[u].items():
                    pull[at[v]] += w
                moves += [(pull[full] - pull[n], u, n) for n in range(g.nodes) if loads[n] + g.sizes[u] <= g.capacity]
            if not moves:
                return None
            _, u, at[u] = min(moves)
            loads[full] -= g.sizes[u]
            loads[at[u]] += g.sizes[u]
    return at


def metis(g: Graph, seconds: float) -> list[int] | None:
    """Keeps the best of several part counts, methods and seeds. METIS may overfill a part, so each is repaired."""
    import pymetis

    starts = [0, *itertools.accumulate(len(row) for row in g.weights)]
    adjacency = pymetis.CSRAdjacency(starts, [v for row in g.weights for v in row])
    weights = [w for row in g.weights for w in row.values()]
    fewest = math.ceil(sum(g.sizes) / g.capacity)
    found, deadline = [], time.monotonic() + seconds
    for seed, parts, recursive in itertools.product(
        range(5), range(fewest, min(fewest + 3, g.nodes + 1)), (True, False)
    ):
        slack = max(int(1000 * (parts * g.capacity / sum(g.sizes) - 1)), 1)
        options = pymetis.Options(seed=seed, ufactor=slack)
        cut = pymetis.part_graph(
            parts, adjacency, vweights=g.sizes, eweights=weights, recursive=recursive, options=options
        )
        if at := repair(g, list(cut.vertex_part)):
            found.append(at)
        if time.monotonic() > deadline:
            break
    return max(found, key=g.saved, default=None)


def cp_sat(g: Graph, seconds: float) -> list[int] | None:
    """Starts from first-fit by size, which is also its answer if the search finds none."""
    from ortools.sat.python import cp_model

    pieces, nodes = range(len(g.sizes)), range(g.nodes)
    start, room = [0] * len(pieces), [g.capacity] * g.nodes
    for u in sorted(pieces, key=lambda u: -g.sizes[u]):
        start[u] = next(n for n in nodes if room[n] >= g.sizes[u])
        room[start[u]] -= g.sizes[u]

    model = cp_model.CpModel()
    at = [model.new_int_var(0, g.nodes - 1, "") for _ in pieces]
    on = [[model.new_bool_var("") for _ in nodes] for _ in pieces]
    together = {(u, v): model.new_bool_var("") for u in pieces for v in g.weights[u] if u < v}
    for (u, v), both in together.items():
        model.add(at[u] == at[v]).only_enforce_if(both)
        model.add_hint(both, start[u] == start[v])
    for u in pieces:
        model.add_map_domain(at[u], on[u])
        model.add_hint(at[u], start[u])
        for n in nodes:
            model.add_hint(on[u][n], start[u] == n)
        # Implied by the capacities, but it tightens the bound.
        model.add(sum(g.sizes[v] * together[min(u, v), max(u, v)] for v in g.weights[u]) <= g.capacity - g.sizes[u])
    for n in nodes:
        model.add(sum(g.sizes[u] * on[u][n] for u in pieces) <= g.capacity)
    model.maximize(sum(g.weights[u][v] * both for (u, v), both in together.items()))

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = 8  # fewer leave out its neighbourhood searches
    if len(pieces) > 50:  # where presolve would take most of the time
        solver.parameters.cp_model_presolve = False
        solver.parameters.symmetry_level = 0
        solver.parameters.cp_model_probing_level = 0
    if solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return [solver.value(node) for node in at]
    return start


def main(method: str, path: str, seconds: str) -> None:
    problem = json.loads(Path(path).read_text())
    tables, sizes, pieces = {t["name"]: t for t in problem["tables"]}, list[int](), dict[str, range]()
    for name, t in tables.items():
        pieces[name] = range(len(sizes), len(sizes) + t["pieces"])
        sizes += [t["size"] // t["pieces"]] * t["pieces"]
    weights: list[dict[int, int]] = [{} for _ in sizes]
    for pair in problem["correlation"]:
        a, b = tables[pair["a"]], tables[pair["b"]]
        weight = max(round(pair["count"] * min(a["size"], b["size"]) / (a["pieces"] * b["pieces"])), 1)
        for u, v in itertools.product(pieces[pair["a"]], pieces[pair["b"]]):
            weights[u][v] = weights[v][u] = weight
    nodes = problem["nodes"]
    graph = Graph(sizes, weights, len(nodes), nodes[0]["capacity"])
    at = {"cp-sat": cp_sat, "metis": metis}[method](graph, float(seconds))
    placement = {name: [nodes[at[u]]["name"] for u in span] for name, span in pieces.items()} if at else None
    print(json.dumps({"placement": placement}))


if __name__ == "__main__":
    main(*sys.argv[1:])
