"""The layers that models are made of. docs/layers.md shows how to write a model of your own from them."""

from memrt.extras import needs

with needs("train"):
    from torch.nn import Linear

from memrt.nn.encoders import BagOfWords, Context, Normalize, PositionEncoding
from memrt.nn.hops import Attend, Fetch, Pick, TimedAttend
from memrt.nn.names import CODE, TRAITS, Compare, Resolve, Roles
from memrt.nn.network import MemoryNetwork, Mentions, Reading, Sentences, Vocabulary, normal
from memrt.nn.recall import Point, Recall, Tally

__all__ = [
    "CODE",
    "TRAITS",
    "Attend",
    "BagOfWords",
    "Compare",
    "Context",
    "Fetch",
    "Linear",
    "MemoryNetwork",
    "Mentions",
    "Normalize",
    "Pick",
    "Point",
    "PositionEncoding",
    "Reading",
    "Recall",
    "Resolve",
    "Roles",
    "Sentences",
    "Tally",
    "TimedAttend",
    "Vocabulary",
    "normal",
]
