"""Notes that close a stay, told by what they say as well as by their category.

A summary is never an input of a prediction, nor a source of another summary. A record of death, or a nurse's or
pharmacist's note of discharge, is never an input either; but it is first-hand, so a summary may draw on it.
"""
