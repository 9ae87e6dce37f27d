"""The learned ranker in plain Python, from the formulas of docs/tuning.md.

An example is (user, item, terms, weight), and the examples of one user form a list.
"""

import hashlib
import math
from collections import defaultdict

QUANTILES = (0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.68, 0.75, 0.82, 0.88, 0.92, 0.95, 0.975, 0.99)


def dot(xs, ys):
    return sum(x * y for x, y in zip(xs, ys, strict=True))


def softmax(margins):
    odds = [math.exp(margin - max(margins)) for margin in margins]
    return [one / sum(odds) for one in odds]


def gradient(lists, weights, penalty):
    """Of the penalized log likelihood."""
    total = [-penalty * weight for weight in weights]
    for examples in lists:
        hits = sum(weight for *_, weight in examples)
        chances = softmax([dot(terms, weights) for _, _, terms, _ in examples])
        for (_, _, terms, weight), chance in zip(examples, chances, strict=True):
            total = [t + (weight - hits * chance) * x for t, x in zip(total, terms, strict=True)]
    return total


def best_weights(lists, penalty):
    """By plain gradient ascent, which shares nothing with Newton's method but the optimum."""
    weights, rate = [0.0] * len(lists[0][0][2]), 0.5 / len(lists)
    while max(map(abs, slope := gradient(lists, weights, penalty))) > 1e-4:
        weights = [weight + rate * one for weight, one in zip(weights, slope, strict=True)]
    return weights


def leaf(inputs, questions):
    return sum(8 >> level for level, (at, cut) in enumerate(questions) if inputs[at - 1] > cut)


def tree_inputs(all_terms, weights):
    chances = softmax([dot(terms, weights) for terms in all_terms])
    return [[*terms, math.log(p)] for terms, p in zip(all_terms, chances, strict=True)]


def scores(all_terms, weights, trees):
    """Of one user's candidates. A tree is (inputs, thresholds, leaves)."""
    margins = []
    for inputs in tree_inputs(all_terms, weights):
        added = (leaves[leaf(inputs, zip(at, cuts, strict=True))] for at, cuts, leaves in trees)
        margins.append(inputs[-1] + sum(added))
    return softmax(margins)


def thinned(examples, weights, rows):
    kept, inputs = [], tree_inputs([terms for _, _, terms, _ in examples], weights)
    for (user, item, _, weight), own in zip(examples, inputs, strict=True):
        chance = min(rows * math.exp(own[-1]), 1)
        drawn = int(hashlib.md5(f"{user}:{item}".encode()).hexdigest()[:8], 16) / 2**32
        if weight or drawn < chance:
            kept.append({"inputs": own, "weight": weight, "margin": own[-1] - math.log(chance)})
    return kept


def grown(lists, weights, count, rows, rate, penalty):
    lists = [thinned(examples, weights, rows) for examples in lists]
    everyone, questions, trees = [row for rows in lists for row in rows], [], []
    for at in range(len(weights) + 1):
        values = sorted(row["inputs"][at] for row in everyone)
        quantiles = (values[math.ceil(round(q * len(values), 9)) - 1] for q in QUANTILES)
        questions += [(at + 1, (math.floor(one * 1e4 + 0.5) + 1) / 1e4) for one in quantiles]

    def sums(asked):
        by_leaf = defaultdict(lambda: [0.0, penalty])
        for row in everyone:
            cell = by_leaf[leaf(row["inputs"], asked)]
            cell[0] += row["weight"] - row["expected"]
            cell[1] += row["expected"]
        return by_leaf

    def gain(asked):
        return round(sum(residual**2 / size for residual, size in sums(asked).values()), 7)

    for _ in range(count):
        for rows in lists:
            for row, chance in zip(rows, softmax([row["margin"] for row in rows]), strict=True):
                row["expected"] = chance * sum(other["weight"] for other in rows)
        asked = []
        for _ in range(4):
            asked.append(max(questions, key=lambda question: gain([*asked, question])))
        cells = sums(asked)
        leaves = [round(rate * cells[at][0] / cells[at][1], 4) for at in range(16)]
        for row in everyone:
            row["margin"] += leaves[leaf(row["inputs"], asked)]
        trees.append((*zip(*asked, strict=True), tuple(leaves)))
    return trees
