"""Terms over the reals and the integers, and the solver that decides formulas of them."""
