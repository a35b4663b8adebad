"""Who was talking: groups and their words, reach, campaigns, and attributes learnt from bios.

sets, columns → splits, curves, wording (terms)
stored → campaigns; links → reach, network
profiles, keywords → methods (ridge, tag models) → verdict → inference → attributes
"""
