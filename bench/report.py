"""Prints results as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bench.harness import Measurement


@dataclass(frozen=True)
class Target:
    """A measured figure beside its goal."""

    name: str
    measured: str
    goal: str
    met: bool


def at_least(name: str, value: float, goal: float, unit: str = "x") -> Target:
    return Target(name, figure(value) + unit, f"at least {goal:g}{unit}", value >= goal)


def at_most(name: str, value: float, goal: float, unit: str = "x") -> Target:
    return Target(name, figure(value) + unit, f"at most {goal:g}{unit}", value <= goal)


def faster(ours: Measurement, peer: Measurement, times: float) -> Target:
    return at_least(f"speed of {ours.name} against {peer.name}", peer.wall / ours.wall, times)


def report(title: str, measurements: Iterable[Measurement], targets: Sequence[Target] = ()) -> None:
    """Prints what each command cost, and then the targets."""
    rows = [(m.name, m.wall, m.cpu, round(m.memory), m.runs) for m in measurements]
    table(title, ("command", "wall s", "CPU s", "peak MB", "runs"), rows)
    if targets:
        verdicts = [(t.name, t.measured, t.goal, "met" if t.met else "**missed**") for t in targets]
        table("", ("target", "measured", "goal", "result"), verdicts)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> None:
    """Prints any table. Floats get three digits."""
    if title:
        print(f"### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(figure(cell) if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(f"\n{note}\n" if note else "", flush=True)


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
