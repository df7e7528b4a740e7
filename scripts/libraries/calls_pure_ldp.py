"""pure-ldp: 1.1.2 gives the true bit two chances to be set, and 1.2.0 does not."""

from pure_ldp.frequency_oracles.unary_encoding import UEClient

import dpverify as dp

CLIENT = UEClient(1.0, 4)


@dp.mechanism(private={"item": dp.local(range(1, 5))}, epsilon=1.0, proof=False)
def unary_encoding(item: int):
    return CLIENT.privatise(item)
