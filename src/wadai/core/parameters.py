"""Every tunable number of the baseline and the story finder, with its reason.

docs/stories.md shows what halving and doubling each one does.
"""

# The baseline.
HISTORY = 28  # earlier days or windows that say what is usual: four of each weekday
FEWEST_HISTORY = 7  # with fewer, later ones fill in; also the blocks that a history is cut into
PRESENT = 8  # windows that give a series' present level, against which a turn is judged
OUTLIER_RATIO = 4.0  # a period this far above the others was a burst, and is not usual
PRIOR_WEIGHT = 8.0  # observations that a pooled estimate is worth beside a series' own
UNSEEN = 0.5  # the count given to what a history never had (Jeffreys's prior)

# Seeds.
LEAST_SUPPORT = 4  # accounts; fewer can be a chat among friends
SEED_RATIO = 3.0  # times the usual; a smaller rise is seldom news, however certain
RARE_COPIES = 0.01  # the share of a day's texts that count as unusually often copied

# Growing seeds into bursts.
OWN_SHARE = 0.5  # a seed with less of its posts left than this is explained by others
ROUNDS = 2  # of learning and applying rules; more change little, and cost as much each
SAMPLE = 2000  # posts that a rule is learnt from; more would not change its words
KEY_WORDS = 40  # in a rule; the rest carry little evidence
KEY_SHARE = 0.1  # a word with less of its uses in a group belongs to something larger
RISING_RATIO = 1.5  # a key word must itself have risen, or a burst would drift into a theme
NEIGHBOURS = 100  # posts on each side that say how busy a burst is at one time

# Joining.
SAME_MOMENT = 0.6  # cosine of two groups' key words
SAME_BURST = 0.4
SAME_STORY = 0.4  # of four times as many words, since two names for one thing share their context
TIMING = 0.5  # the power of the coincidence in time by which a cosine is multiplied
BREAKOUT = 0.75  # the same for stories: long ones seldom begin together by chance
PAUSE_DAYS = 3.0  # a story outlasts a weekend

# A story's query, and its extent.
QUERY_TERMS = 6  # as many as a reader will check
AMBIENT = 4.0  # the price of a post that a term would have matched anyway, in the story's own
FREE = 0.3  # the worth of a matching post that is in no story yet
LASTING = 3.0  # a story lasts while its query is this far above its earlier level
TAIL = 0.02  # and above this share of its peak
ONSET_EVIDENCE = 6.0  # log-likelihood ratio that early posts need to be a story's beginning

# Ranking.
ECHO = 0.1  # the worth of a copy or a reply, beside a post in one's own words to everyone
ROUTINE = 0.4  # the worth of what comes back by the clock or the calendar
