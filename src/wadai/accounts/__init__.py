"""Who accounts are: attributes learnt from bios and posts, and each burst's split by group.

profiles, keywords → methods (ridge, tag models) → verdict → inference → attributes
"""
