"""How much code the front end takes. Past a limit it refuses, and the mechanism is a black box."""

SOURCE_CHARACTERS = 2_000_000  # of one file
NESTING = 100  # statements and expressions inside one another, through inlined calls
CODE_NESTING = 10  # functions, lambdas and comprehensions inside one another
CALL_DEPTH = 16
SIZE = 20_000  # statements and expressions, after inlining
CONSTANT_VALUES = 1_000_000  # in one constant of a module
CONSTANT_DEPTH = 16
ANALYSIS_STEPS = 2_000_000  # of finding types, and of finding the lists that names share
