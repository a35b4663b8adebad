"""The codebook model's constants, each with its reason. docs/codebook.md says what tuned them."""

# Of more distinct texts, an even sample is learnt from. All are then scored.
MOST_TEXTS = 500_000

# Posts that may be in any categories, or in none
#
# The seeds are taken to be in this share of a category's posts. So where half that share of like
# posts have a seed, such a post is as likely in as out. Lower, more posts are added, and more of
# them are wrong; at 1, hardly any are.
SEED_REACH = 0.44
# A word starts as if it had been seen in this many ordinary texts. Halved, rare words mislead;
# doubled, small collections learn less.
PRIOR_TEXTS = 10
# So many standard errors come off a word's count. At 0, a category of half the posts learns noise.
CHANCE = 2.0
# A word's weight is its strength to this power. At 1, many weak words, such as a party's style,
# outvote a telling one; at 3, only single words count.
SHARPNESS = 1.5
# A word has no weight unless this share of its texts without a seed seem to be on the subject. At
# 0, a word with a second meaning brings in that meaning's posts; at 0.55, few words are left.
LEAST_LOYALTY = 0.45
LOYALTY_PRIOR = 5  # texts, half of them on the subject
# Evidence is divided by the root of a text's words and this many more, so that one word alone is
# not taken for a whole text.
EXTRA_WORDS = 10
ROUNDS = 3  # more change about one post in a hundred
# The seeds' rate is measured in up to so many bands of scores, each with so many seeded texts.
MOST_BANDS, SEEDED_IN_BAND = 20, 10
# A word that is in so many texts, and never without a seed, is a part of a seed.
FEWEST_FOR_PART = 5
# A hashtag that spells a shorter seed does so by chance too often: #heroes has "roe".
SHORTEST_IN_HASHTAG = 5

# Posts that are each in exactly one category
#
PARTITION_TEXTS = 100_000  # learnt from, as each round costs a logarithm per word and category
PARTITION_ROUNDS = 4  # more change little, and let the categories drift from their seeds
PARTITION_PRIOR = 1.0  # texts, as PRIOR_TEXTS
# No word counts against a category by more than the logarithm of this. At 0, a rare word vetoes.
FLOOR = 0.1
# A word counts by the unevenness of its shares, to this power. At 0 this is naive Bayes.
UNEVENNESS = 0.4
WORD_EVIDENCE, SEED_EVIDENCE = 2.5, 3.0  # in log odds
# A kanji, or three katakana, counts so much of a word. Japanese words are too many to learn singly.
PART_OF_WORD = 0.5

# Posts just outside a category are kept from this probability, so that a sample can cover them.
NEAR = 0.2
