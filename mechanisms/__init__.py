"""The gallery: right and wrong mechanisms, written as a user would write them.

A name that starts with `wrong_` is NOT private: it is there to be read and refuted, and no
module's `__all__` lists it. Each docstring ends with the entry's source and its expected verdict.
"""
