"""A subset of the columns becomes an estimate of the masses p[cell, group, label]."""
