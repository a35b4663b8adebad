"""Every tunable number of the watch, with its reason. The story finder's own hold here too."""

from wadai.core.bins import DAY, HOUR, MINUTE

WINDOWS = (MINUTE, 5 * MINUTE, 30 * MINUTE, 3 * HOUR)  # a slower rise is for the folder, not news
FEWEST_EARLIER = 3  # windows with posts, before which nothing is known to be usual
YOUNG_HISTORY = 56  # windows that stand in for earlier days, until there are that many days

# What is held in memory.
WHOLE = 200_000  # of the latest posts, with their texts; no window reaches further back
SAMPLED = 300_000  # earlier sayings, as words alone: enough to know a word of one post in 100,000

# Which posts can be news.
LATE = 15 * MINUTE  # behind the stream; a later one would count towards a rise that is over
EARLY = 5 * MINUTE  # ahead of the source's clock, which may be that wrong
STALE = HOUR  # an older find, as on catching up, is left to the folder

# Deciding.
CAUTION = 4.0  # a rise's chance, times a day's tests, must be under ten to the minus this
FEWER_SUBJECTS = 3.0  # powers of ten by which tracked queries and categories are fewer than words
LEAST_WORTH = 2.0  # posts, a reply being an echo of one; fewer are a thread and not news
ALIKE = 0.2  # cosine of key words, under the finder's since a few posts give only some of them
QUIET = 15 * MINUTE  # after an alert, what else rises in its story is the same news
GROWTH = 2.0  # unless a word that it did not tell of has this many times its accounts
SETTLING = 3 * MINUTE  # and the story's first posts have had this long to show their words
TURN = 30 * MINUTE  # a word that needs a longer window is how a story drifts, and no turn in it
OPEN = 2 * DAY  # a story or a word that has not risen for so long can be news again
TOLD_SHARE = 0.25  # a word in fewer of an alert's posts can still be news of its own

# Pace, in seconds.
TICK = 1.0  # for which posts are gathered
SHORTEST_REST = 5.0  # between updates of the folder
REST = 3.0  # times the last update's length, so that updates take a quarter of the time at most
UNHURRIED_REST = 60.0  # if there has been no alert or deletion since the last update
