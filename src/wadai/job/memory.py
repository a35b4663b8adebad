"""Memory: refusing a job that would not fit, before the time is spent, and giving it back."""

import ctypes
import platform

import psutil

from wadai.core.errors import WadaiError
from wadai.core.npy import release
from wadai.settings import Settings
from wadai.themes.texts import MOST_WORDS, choose_n_themes

GIGABYTE = 2**30
_HAS_GLIBC = platform.libc_ver()[0] == "glibc"


def check_memory(settings: Settings, n_posts: int, n_bins: int) -> None:
    """Compare a rough estimate of the peak with the memory that is free."""
    n_topics = settings.topics or choose_n_themes(n_posts)
    n_words = min(MOST_WORDS, 1000 + 40 * n_posts**0.5)
    # BTM has dense matrices of words, and of a chunk of posts, by topic; LDA's are sparse.
    topic_bytes = 24 * n_words + 16 * min(n_posts, 100_000) if settings.model == "btm" else 100_000
    needs = {
        "read fewer posts, with --since, --until or --no-reposts": 200 * n_posts,
        "ask for fewer --topics": n_topics * topic_bytes,
        "choose a larger --bin, or fewer --topics": 64 * n_topics * n_bins,
    }
    needed, free = sum(needs.values()), psutil.virtual_memory().available
    if needed > free:
        raise WadaiError(
            f"This job needs about {needed / GIGABYTE:,.1f} GB of memory and "
            f"{free / GIGABYTE:,.1f} GB is free; {max(needs, key=needs.__getitem__)}."
        )


def give_back() -> None:
    """Return to the system the corpus's pages, and freed memory that glibc would keep."""
    release()
    if _HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
