import polars as pl
import pytest

from wadai.describe.headlines import choose_headlines

REPORT = "The river levee at Millbrook collapsed overnight in the flood."


def headline(*texts):
    posts = pl.DataFrame({"group": [0] * len(texts), "text": texts})
    words = pl.DataFrame({"group": [0], "words": ["flood levee river"]})
    return choose_headlines(posts, words)["headline"].item()


@pytest.mark.parametrize(
    "reaction",
    [
        "Why has the river levee at Millbrook collapsed in the flood?",
        "The river levee at Millbrook must be mended before the flood.",
        "This came as the river levee there collapsed in the flood.",
        "My river levee at Millbrook collapsed overnight in the flood.",
        "The #river #levee at Millbrook collapsed in the #flood there.",
    ],
)
def test_a_report_beats_a_reaction_with_the_same_words(reaction):
    assert headline(reaction, REPORT) == REPORT


@pytest.mark.parametrize(
    "post", ["RT @someone: {} https://example.org/a", "Wow! “@someone: {}", "@one @two {} #a #b"]
)
def test_a_headline_has_no_trimmings(post):
    assert headline(post.format(REPORT)) == REPORT


def test_an_account_that_is_the_subject_stays():
    assert headline(".@council's river levee failed.") == "@council's river levee failed."
