"""The steps of Blackwell's method.

They work on a channel, P(prediction | pair) as [pair, prediction], and on likelihoods,
P(cell | pair) as [pair, cell], where a pair is a (group, label) that has rows. A piece here is the
slides' piece times each pair's mass. An inequality holds at any scale, so the set of inequalities
is the same, but a rare pair counts for as much in the search as it does in a fairness constraint.
"""
