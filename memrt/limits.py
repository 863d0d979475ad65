"""The largest input that memrt accepts. docs/story-files.md states the same figures."""

LINE_BYTES = 64 << 20
SENTENCE_BYTES = 16 << 10  # MEMRT_MAX_BYTES in memrt.h
SENTENCE_WORDS = 1024  # MEMRT_MAX_WORDS in memrt.h
STORY_SENTENCES = 2_000_000  # MEMRT_MAX_SENTENCES in memrt.h
MODEL_BYTES = 256 << 20
