"""`wadai open`: a server on this machine that gives the report's page all the posts."""
