"""The allowances for rounding that several modules must agree on. One that is local is named where it is used."""

# The share of a long sum that its rounding can be. Pairwise summation of a billion terms stays well within it.
SUM_ROUNDING = 1e-13

# Rates that differ by less are the same. Sums of survey weights carry this much, and no count of people is so fine.
RATE_ROUNDING = 1e-12

# A number of people, or a chance, that is smaller than this is what is left when sums of weights cancel.
NOBODY = 1e-9

# Stands in for 0 under a logarithm, and its inverse for infinity in arithmetic.
TINY = 1e-300
HUGE = 1e300
