"""The platforms' JSON formats. To add one, write a Platform in a module here and list it."""

from wadai.read.platforms import bluesky, mastodon, misskey, reddit, x, x_scraped

PLATFORMS = {
    platform.name: platform
    for platform in (
        x_scraped.ZEESCHUIMER,
        x_scraped.SNSCRAPE,
        x.V1,
        x.V2,
        x.ARCHIVE,
        bluesky.JETSTREAM,
        bluesky.POST_VIEWS,
        mastodon.STATUSES,
        mastodon.OUTBOX,
        misskey.NOTES,
        reddit.DUMP,
    )
}
