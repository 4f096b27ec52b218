"""Fits the ranking's weights to labelled queries, and prints them.

Usage: fit.py TOOLSCOUT DATA. The weights go into crates/search/src/rank/signals.rs; build again, and
run this again for those of confidence.rs, which depend on them. Needs numpy and scipy.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Array: TypeAlias = NDArray[np.float64]
Case = dict[str, Any]

HERE = Path(__file__).parent
CANDIDATES = 48
RIDGE = 2e-4
# Some labels are wrong, and must not pull without bound.
NOISE = 2e-3
FEATURES = ["likeness", "unknownShare", "topic", "length"]


def read(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def names_as_words(catalog: Path) -> list[Case]:
    """Agents often type a tool's name as words, which the labelled sets avoid."""
    servers = json.loads(catalog.read_text())["servers"]
    return [
        {
            "query": re.sub(r"[_-]", " ", tool["name"]),
            "relevant": [{"server": s["name"], "tool": tool["name"]} for s in servers],
        }
        for server in servers
        for tool in server["tools"]
    ]


def search(catalog: Path, cases: list[Case], model: str) -> list[Case]:
    command = [sys.argv[1], "search", "--catalog", str(catalog), "--model", model]
    command += ["--explain", "--json", "--limit", str(CANDIDATES), "-"]
    queries = "\n".join(" ".join(case["query"].split()) for case in cases)
    output = subprocess.run(command, input=queries, capture_output=True, text=True, check=True)
    answers = [json.loads(line) for line in output.stdout.split("\n") if line]
    ranking = "lexical" if model == "none" else "hybrid"
    pairs = zip(cases, answers, strict=True)
    return [case | answer for case, answer in pairs if answer["explain"]["ranking"] == ranking]


def fit_signals(
    sets: list[tuple[list[Case], float]], current: dict[str, float]
) -> dict[str, float]:
    """Maximises the probability that a softmax over the candidates gives the relevant ones."""
    names = [name for name, weight in current.items() if weight]
    rows, labels, shares = [], [], []
    for cases, share in sets:
        for case in cases:
            hits = [hit for hit in case["hits"] if any(hit["signals"].values())]
            right = [{"server": h["server"], "tool": h["tool"]} in case["relevant"] for h in hits]
            if any(right) and len(hits) == CANDIDATES:
                rows.append([[h["signals"][name] / current[name] for name in names] for h in hits])
                labels.append(right)
                shares.append(share / len(cases))
    values, is_right, weight = np.array(rows), np.array(labels), np.array(shares) / sum(shares)
    values -= values.mean(1, keepdims=True)
    spread = values.std((0, 1)) + 1e-9
    values /= spread

    def loss(weights: Array) -> tuple[float, Array]:
        odds = np.exp(values @ weights)
        odds /= odds.sum(1, keepdims=True)
        right = (odds * is_right).sum(1, keepdims=True)
        slope = odds * (right - is_right) / (right + NOISE) * weight[:, None]
        value = RIDGE * weights @ weights - weight @ np.log(right[:, 0] + NOISE)
        return value, np.einsum("qc,qcs->s", slope, values) + 2 * RIDGE * weights

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x / spread
    return dict(zip(names, fitted.round(2).tolist(), strict=True))


def fit_confidence(served: list[Case], unserved: list[Case]) -> str:
    """A logistic regression, with the threshold that 91% of the served queries pass."""
    yes, no = (
        np.array([[case["explain"][name] for name in FEATURES] + [1] for case in cases])
        for cases in (served, unserved)
    )

    def loss(weights: Array) -> float:
        errors = np.logaddexp(0, -yes @ weights).mean() + np.logaddexp(0, no @ weights).mean()
        return float(errors + RIDGE * weights[:-1] @ weights[:-1])

    weights = minimize(loss, np.zeros(len(FEATURES) + 1)).x[:-1].round(2)
    threshold = np.quantile(yes[:, :-1] @ weights, 0.09)
    flagged = (no[:, :-1] @ weights < threshold).mean()
    named = dict(zip(FEATURES, weights.tolist(), strict=True))
    return f"{named}, threshold {threshold:.2f} flags {flagged:.0%}"


def main(data: Path) -> None:
    source = (HERE.parent / "crates/search/src/rank/signals.rs").read_text()
    table = re.findall(r'\("(\w+)", (-?[\d.]+), (-?[\d.]+)\)', source)
    popular, metatool, bfcl = (
        data / n / "catalog.json" for n in ("popular", "metatool", "bfcl-live")
    )
    english = [
        (popular, read(HERE / "popular/queries.jsonl"), 2.0),
        (popular, names_as_words(popular), 0.5),
        (metatool, read(data / "metatool/queries.jsonl"), 1.0),
        (bfcl, read(data / "bfcl-live/queries.jsonl"), 1.5),
    ]
    foreign = [
        (popular, read(HERE / "popular/queries-ja.jsonl"), 0.5),
        (popular, read(HERE / "popular/queries-ru.jsonl"), 0.5),
        (bfcl, read(data / "bfcl-live/queries-ar.jsonl"), 0.3),
    ]
    for column, model in [(1, "none"), (2, "english")]:
        sets = [(search(catalog, cases, model), share) for catalog, cases, share in english]
        if model != "none":
            sets += [(search(c, cases, "multilingual"), share) for c, cases, share in foreign]
        print(model, fit_signals(sets, {row[0]: float(row[column]) for row in table}))
        unserved = search(popular, read(HERE / "popular/queries-nomatch.jsonl"), model)
        print(model, fit_confidence(sets[0][0], unserved))


if __name__ == "__main__":
    main(Path(sys.argv[2]))
