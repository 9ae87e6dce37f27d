"""The parts that models are made of. Each is one class, and this is the only list of them."""

from cfsql.parts.again import Again
from cfsql.parts.base import Part
from cfsql.parts.baselines import Baseline, Popular, Random, Trending
from cfsql.parts.content import Content
from cfsql.parts.item import ItemCF
from cfsql.parts.looked import Looked
from cfsql.parts.next import Next
from cfsql.parts.user import UserCF

# A blend holds its parts in this order, which runs from the most candidates to the fewest.
PARTS: dict[str, type[Part]] = {
    part.name: part
    for part in (ItemCF, UserCF, Next, Again, Content, Looked, Popular, Trending, Random)
}
PAIR = (ItemCF, UserCF)  # what a blend holds unless --mix names others. Both can predict ratings
FALLBACKS: dict[str, type[Baseline]] = {part.name: part for part in (Popular, Trending)}
