"""How much work an analysis may do. It is counted, not timed, so that results repeat."""

from fractions import Fraction

TOLERANCE = Fraction(1, 100)  # boxes are refined until the two bounds are this close
SMALL = 100_000  # states that the functions can tell apart: up to here, the exact method is first
ENUMERABLE = 1_000_000  # and up to here it is tried if boxes stay loose
BOX_STEPS = 250_000  # a step is about one run of a query on one box
EXACT_STEPS = 3_000_000
READING_STEPS = 250_000  # over all the paths of one query on one box

FEW = 2048  # a box is cut at once among this many values of one field
FEW_TIED = 16  # values that are tried in turn where several fields decide a number
UNDECIDED = 256  # undecided conditions over all the paths on one box
RESIDUES = 20_000  # parts into which `%` cuts a box
TIE_TERMS = 2000  # of the sum that counts the states on one side of a linear condition
PIECES = 2_000_000  # of a prior, or of ranges with different steps that are laid over each other
FIELDS = 256
SIGMA = 1000  # of discrete Gaussian noise, whose chances are sums of terms
FAINT = 2.0**-100  # a long run of draws is given up below this chance
