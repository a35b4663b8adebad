"""From words that rise together to the news that they tell."""
