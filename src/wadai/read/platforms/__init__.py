"""The platforms' JSON formats. To add one, write a Platform in a module here and list it."""

from wadai.read.platforms import (
    bluesky,
    discord,
    mastodon,
    misskey,
    reddit,
    slack,
    telegram,
    x,
    x_archive,
    x_scraped,
    youtube,
    zeeschuimer,
)

PLATFORMS = {
    platform.name: platform
    for platform in (
        zeeschuimer.ITEMS,
        x_scraped.SNSCRAPE,
        x.V1,
        x.V2,
        x_archive.ARCHIVE,
        bluesky.JETSTREAM,
        bluesky.POST_VIEWS,
        mastodon.STATUSES,
        mastodon.OUTBOX,
        misskey.NOTES,
        reddit.ITEMS,
        telegram.EXPORT,
        discord.EXPORT,
        slack.EXPORT,
        youtube.API,
        youtube.YT_DLP,
    )
}
