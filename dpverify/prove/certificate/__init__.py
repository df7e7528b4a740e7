"""What a proof consists of, and the checks that decide whether it is one."""
