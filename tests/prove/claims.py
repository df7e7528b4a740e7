"""Claims and domains that several files of wrong mechanisms share."""

import dpverify as dp

COUNT = dp.mechanism(private={"n": dp.within(1, bounds=(0, None))})
BIT = dp.mechanism(private={"bit": dp.local(bool)})
ANSWERS = dp.mechanism(private={"xs": dp.linf(1)})
SPREAD = dp.mechanism(private={"xs": dp.l1(1)})
ITEM = dp.mechanism(private={"item": dp.local(lambda k: range(k))}, assume=lambda k: k >= 2)
VISIT = {"user": range(20), "seconds": dp.reals(0, 1)}
