"""The formulas of docs/models.md for a log of events, in plain Python. It shares no code."""

import math
from collections import Counter, defaultdict, namedtuple

from reference import best, id_order
from reference_ledger import ledger, occasion

Event = namedtuple("Event", "user item rating time basket event quantity")
DAY = 86_400
DEFAULTS = {
    "k": 80,
    "alpha": 0.5,
    "beta": 0.5,
    "gamma": 0,
    "power": 1,
    "novelty": 0,
    "weight": "one",
    "liked": None,
    "event_weights": None,
    "recency": 0,
    "vote_recency": 0,
    "window": None,
    "distance": 0,
    "backward": 1,
    "hop": 0,
    "via": "user",
    "trend": 0,
    "half_life": 7,
    "slow_half_life": None,
    "loyalty": 0,
}


def grouped(events, key):
    groups = defaultdict(list)
    for event in events:
        groups[key(event)].append(event)
    return groups


def occasions(events):
    """(event, its units, whether it is a hit) for what stands. An order's lines are one."""
    for account in ledger(events, with_sales=True).values():
        lines = grouped(
            enumerate(account.slips),
            lambda one: occasion(one[1].event, one[0]) if one[1].meaning == "sale" else one[0],
        )
        for group in lines.values():
            slips = [slip for _, slip in group]
            yield slips[-1].event, sum(slip.units for slip in slips), slips[-1].meaning != "look"


def worth(events, options, only_hits=False):
    """(event, its value, its steps back) for the events of one user that are worth something."""
    standing = list(occasions(events))
    steps = sorted({event.time for event, _, _ in standing}, reverse=True)
    for own in grouped(standing, lambda one: one[0].item).values():
        rating = sorted((event for event, _, _ in own), key=lambda event: event.time)[-1].rating
        if options["liked"] is not None and rating < options["liked"]:
            continue
        for event, units, is_hit in own:
            value = {"rating": rating, "quantity": units}.get(options["weight"], 1)
            value *= (options["event_weights"] or {}).get(event.event, 1)
            if value > 0 and (is_hit or not only_hits):
                yield event, value, steps.index(event.time)


def history(events, options, recency=0, only_hits=False):
    terms = defaultdict(list)
    for event, value, back in worth(events, options, only_hits):
        terms[event.item].append(value * (1 + back) ** -recency)
    combine = math.fsum if options["weight"] in ("count", "quantity") else max
    return {item: combine(values) for item, values in terms.items()}


def barred(events):
    return {item for (_, item), one in ledger(events, with_sales=True).items() if one.is_barred}


def as_shares(scores, total=1):
    everything = math.fsum(scores.values()) or 1
    return {item: total * score / everything for item, score in scores.items()}


class Shop:
    def __init__(self, events, tags=None):
        self.events, self.tags = events, tags or {}
        self.by_user = grouped([event for event in events if event.user], lambda event: event.user)
        self.order = id_order({event.item for event in events} | set(self.tags))

    def ties(self, options, recency=0):
        return {user: history(own, options, recency) for user, own in self.by_user.items()}

    def fans(self, options):
        return Counter(item for own in self.ties(options).values() for item in own)

    def heat(self, options, by_value):
        valued = [one for own in self.by_user.values() for one in worth(own, options)]
        now, heat = max((event.time for event, _, _ in valued), default=0), Counter()
        combine = math.fsum if by_value and options["weight"] in ("count", "quantity") else max
        for (_, item), own in grouped(valued, lambda one: one[0][:2]).items():
            heat[item] += combine(
                (value if by_value else 1) * 2 ** (-(now - event.time) / DAY / options["half_life"])
                for event, value, _ in own
            )
        return heat

    def repeat_rates(self, options, items):
        valued = [one for own in self.by_user.values() for one in worth(own, options)]
        steps = Counter(item for _, item, _ in {(e.user, e.item, e.time) for e, _, _ in valued})
        users = Counter(item for _, item in {(e.user, e.item) for e, _, _ in valued})
        usual = max(1 - users.total() / (steps.total() or 1), 0.001)
        return {j: (steps[j] - users[j] + 5 * usual) / (steps[j] + 5) for j in items}

    def item_similarities(self, options):
        vias = self.by_user
        if options["via"] == "basket":
            bought = [event._replace(quantity=units) for event, units, _ in occasions(self.events)]
            vias = grouped(bought, lambda event: (event.basket, event.user))
        sizes, overlaps = Counter(), defaultdict(Counter)
        for own in vias.values():
            ties = history(own, options)
            sizes.update(ties)
            if options["window"]:
                self._meet_in_window(own, options, overlaps)
                continue
            for x, y in ((x, y) for x in ties for y in ties if x != y):
                overlaps[x][y] += math.sqrt(ties[x] * ties[y]) * len(ties) ** -options["gamma"]
        alpha, beta = options["alpha"], options["beta"]
        return {
            x: {y: overlap / sizes[x] ** alpha / sizes[y] ** beta for y, overlap in met.items()}
            for x, met in overlaps.items()
        }

    def _meet_in_window(self, events, options, overlaps):
        at = defaultdict(float)
        for event, value, back in worth(events, options):
            at[event.item, back] = max(at[event.item, back], math.sqrt(value))
        step_sizes = Counter(back for _, back in at)
        for (x, x_back), x_weight in at.items():
            for (y, y_back), y_weight in at.items():
                later = x_back - y_back
                reach = max(abs(later), 1) ** -options["distance"]
                reach *= options["backward"] if later < 0 else 1
                if x != y and abs(later) <= options["window"] and reach:
                    via = step_sizes[y_back] ** -options["gamma"]
                    overlaps[x][y] += x_weight * y_weight * reach * via

    def content_similarities(self):
        holders = Counter(tag for tags in self.tags.values() for tag in tags)
        squares = {tag: math.log(len(self.tags) / n) ** 2 for tag, n in holders.items()}
        sizes = {item: sum(squares[tag] for tag in tags) for item, tags in self.tags.items()}
        return {
            x: {
                y: overlap / math.sqrt(sizes[x] * sizes[y])
                for y, theirs in self.tags.items()
                if x != y and (overlap := sum(squares[tag] for tag in mine & theirs))
            }
            for x, mine in self.tags.items()
        }

    def _votes(self, weights, similarities, options):
        scores = Counter()
        for source, weight in weights.items():
            for item, value in best(similarities.get(source, {}), options["k"], self.order):
                scores[item] += weight * value ** options["power"]
        return scores

    def _user_votes(self, user, mine, options):
        ties, fans, similarities = self.ties(options), self.fans(options), {}
        for other, theirs in ties.items():
            if other != user and (common := mine.keys() & theirs.keys()):
                terms = (
                    math.sqrt(mine[i] * theirs[i]) * fans[i] ** -options["gamma"] for i in common
                )
                divisor = (
                    sum(mine.values()) ** options["alpha"] * sum(theirs.values()) ** options["beta"]
                )
                similarities[other] = math.fsum(terms) / divisor
        scores, voters = Counter(), self.ties(options, options["vote_recency"])
        for other, value in best(similarities, options["k"], id_order(self.by_user)):
            for item, weight in voters[other].items():
                scores[item] += value ** options["power"] * math.sqrt(weight)
        return scores

    def _part(self, part, user, events, options, hidden):
        """Its scores, and those of its second hop."""

        def finished(scores):
            fans, novelty = self.fans(options), options["novelty"]
            return {j: s * (fans[j] or 1) ** -novelty for j, s in scores.items() if j not in hidden}

        if part in ("popular", "trending"):
            popular = sum(map(Counter, self.ties(options).values()), Counter())
            scores = popular if part == "popular" else self.heat(options, by_value=True)
            return {j: s for j, s in scores.items() if j not in hidden}, {}
        known = {e.item for e in self.events if e.user} | set(self.tags)
        mine = history(events, options, options["recency"], only_hits=part == "again")
        mine = {j: h for j, h in mine.items() if j in known}
        if part == "again":
            rates = self.repeat_rates(options, mine)
            power, loyalty = options["power"], options["loyalty"]
            return finished({j: mine[j] ** power * rates[j] ** loyalty for j in mine}), {}
        if part == "user":
            return finished(self._user_votes(user, mine, options)), {}
        near = self.item_similarities(options) if part == "item" else self.content_similarities()
        scores = finished(self._votes(mine, near, options))
        return scores, finished(self._votes(dict(best(scores, 50, self.order)), near, options))

    def scores(self, mix, user, events=None, include_seen=False, **given):
        events = self.by_user[user] if events is None else events
        hidden = set() if include_seen or "again" in mix else barred(events)
        weighted, first = [], None
        for part, weight in mix.items():
            options = (
                DEFAULTS | ({"weight": "count", "recency": 0.5} if part == "again" else {}) | given
            )
            first = first or options
            scores, second = self._part(part, user, events, options, hidden)
            hop, weight = options["hop"] * (part == "item"), weight if len(mix) > 1 else 1
            weighted += [(scores, weight / (1 + hop))] + [(second, weight * hop / (1 + hop))] * (
                hop > 0
            )
        total = defaultdict(float)
        for scores, weight in weighted:
            for item, score in (as_shares(scores, weight) if weighted[1:] else scores).items():
                total[item] += score
        if not first["trend"]:
            return total
        heat, fans = self.heat(first, by_value=False), self.fans(first)
        if first["slow_half_life"]:
            fans = self.heat(first | {"half_life": first["slow_half_life"]}, by_value=False)
        baskets = "item" in mix and given.get("via") == "basket"
        items = {e.item for e in self.events if e.user} | set(self.tags)
        items |= {event.item for event, _, _ in occasions(self.events) if baskets}
        overall = sum(0.1 + heat[j] for j in items) / sum(1 + fans[j] for j in items)
        rates = {j: (0.1 + heat[j]) / (1 + fans[j]) if j in fans else overall for j in total}
        return {j: s * rates[j] ** first["trend"] for j, s in total.items()}


def greedy(ranking, n, allowed, values, caps):
    """Goes down a ranking. `values` has an item's (column, value) pairs, `caps` a column's M."""
    taken, used = [], Counter()
    for item in ranking:
        mine = [value for value in values.get(item, ()) if value[0] in caps]
        if len(taken) < n and allowed(item) and all(used[one] < caps[one[0]] for one in mine):
            taken.append(item)
            used.update(mine)
    return taken
