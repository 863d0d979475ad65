"""A seeded generator of everyday stories about who is where and who has what."""

from .story import Line, numbered, stories
from .wording import SPLITS

__all__ = ["SPLITS", "Line", "numbered", "stories"]
