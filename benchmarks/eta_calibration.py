"""How often the milestone's range holds the true date, on simulated histories.

python benchmarks/eta_calibration.py [HISTORIES]
"""

import random
import sys
from collections.abc import Callable

from scp.planning.forecast import CONFIDENCE_PCT, forecast

Gap = Callable[[random.Random], float]
PACES: dict[str, Gap] = {
    "steady (uniform, 2 to 4 days)": lambda chance: chance.uniform(2, 4),
    "random (exponential)": lambda chance: chance.expovariate(1 / 3),
    "skewed (lognormal, sigma 1)": lambda chance: chance.lognormvariate(0.6, 1),
    "bursts (1 in 5 gaps is ten times as long)": lambda chance: (
        chance.uniform(0.5, 1.5) * (10 if chance.random() < 0.2 else 1)
    ),
}


def held_pct(gap: Gap, samples: int, histories: int) -> float:
    """Each history has 1 to 20 completions to go, and is asked at some moment before the next."""
    chance, held = random.Random(1000 + samples), 0
    for _ in range(histories):
        past = [gap(chance) for _ in range(samples)]
        future = [gap(chance) for _ in range(chance.randint(1, 20))]
        idle = chance.random() * future[0]
        found = forecast(past, len(future), idle)
        held += found.earliest <= sum(future) - idle <= found.latest
    return 100 * held / histories


if __name__ == "__main__":
    histories, sizes = int(sys.argv[1]) if sys.argv[1:] else 400, (3, 5, 10, 30)
    print(f"The range claims {CONFIDENCE_PCT}%. {histories} histories a cell.\n")
    print("| Pace | " + " | ".join(f"{size} samples" for size in sizes) + " |\n" + "|---" * 5 + "|")
    for name, gap in PACES.items():
        cells = " | ".join(f"{held_pct(gap, size, histories):.0f}%" for size in sizes)
        print(f"| {name} | {cells} |", flush=True)
