"""Events: sets of outcomes, as plain data that can be counted, shown and saved."""
