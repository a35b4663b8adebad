"""From posts to a corpus: cleaning, words and the vocabulary."""
