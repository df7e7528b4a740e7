"""Wrong mechanisms aimed at records, classes and the types of inputs."""

from dataclasses import dataclass
from typing import NamedTuple

import dpverify as dp
from tests.prove.claims import BIT


class Pair(NamedTuple):
    first: object
    second: object


class Other(NamedTuple):
    first: object
    second: object


@BIT
def wrong_class_of_a_record(bit: bool, epsilon: float = 1.0):
    """The two are equal, but of different classes."""
    return Pair(0, 0) if bit else Other(0, 0)


@BIT
def wrong_list_inside_a_record(bit: bool, epsilon: float = 1.0):
    """The stored record holds the list that is changed afterwards."""
    notes = []
    kept = [Pair(notes, 0)]
    notes.append(bit)
    return kept


@BIT
def wrong_order_of_named_fields(bit: bool, epsilon: float = 1.0):
    """The fields are named in the other order."""
    return [Pair(second=0, first=bit)][0][0]


@BIT
def wrong_flag_is_an_int(bit: bool, epsilon: float = 1.0):
    """A bool is an instance of int."""
    return bit if isinstance(bit, int) else None


@BIT
def wrong_record_is_a_tuple(bit: bool, epsilon: float = 1.0):
    """A named tuple is an instance of tuple."""
    return isinstance(Pair(0, 0) if bit else [0, 0], tuple)


@dp.mechanism(private={"x": dp.local(float)})
def wrong_nan_is_a_float(x: float, epsilon: float = 1.0):
    """NaN is an instance of float."""
    return isinstance(x, float) and x != x


class Tally(NamedTuple):
    secret: bool

    def count(self, value):
        return self.secret

    def index(self, value):
        return self.secret


class Counted(NamedTuple):
    count: int


@dataclass(frozen=True)
class Marked:
    secret: bool
    shown: bool = False

    def __post_init__(self):
        object.__setattr__(self, "shown", self.secret)


@dataclass(frozen=True, kw_only=True)
class Report:
    shown: object = None
    notes: object = None


@dataclass(frozen=True, kw_only=True)
class FullReport(Report):
    pass


@BIT
def wrong_record_with_its_own_count(bit: bool, keep: bool = True, epsilon: float = 1.0):
    """This is not the `count` of tuples."""
    tally = Tally(bit) if keep else None
    return tally.count(7) if keep else 0


@BIT
def wrong_record_with_its_own_index(bit: bool, keep: bool = True, epsilon: float = 1.0):
    """This is not the `index` of tuples, which would give 0."""
    tally = Tally(bit) if keep else (bit,)
    return tally.index(bit)


@dp.mechanism(private={"tally": dp.local([Tally(False), Tally(True)])})
def wrong_input_with_its_own_count(tally, epsilon: float = 1.0):
    """Only the domain says that this is a record."""
    return tally.count(7)


@BIT
def wrong_field_that_hides_count(bit: bool, epsilon: float = 1.0):
    """The field is a number, so calling it raises."""
    return (Counted(1) if bit else (1,)).count(1)


@BIT
def wrong_field_set_after_init(bit: bool, epsilon: float = 1.0):
    """The class copies the secret into the other field."""
    return [Marked(bit)][0].shown


@BIT
def wrong_list_changed_behind_a_record(bit: bool, epsilon: float = 1.0):
    """The record is returned after its list has changed."""
    notes = []
    report = Report(notes=notes)
    notes.append(bit)
    return report


@BIT
def wrong_list_changed_through_a_record(bit: bool, epsilon: float = 1.0):
    """The field is the list itself."""
    notes = []
    same = [Report(notes=notes)][0].notes
    same.append(bit)
    return notes


@BIT
def wrong_flips_changed_under_another_name(bit: bool, epsilon: float = 1.0):
    """Both names hold the one list of flips."""
    flips = dp.flip([0.5, 0.5])
    same = flips
    same.append(bit)
    return flips


@BIT
def wrong_subclass_of_a_record(bit: bool, epsilon: float = 1.0):
    """A record is an instance of its base, and not the other way."""
    return isinstance(FullReport() if bit else Report(), FullReport)


@BIT
def wrong_default_of_a_record(bit: bool, epsilon: float = 1.0):
    """The default is None, and not False."""
    return Report(shown=False) if bit else Report()


@dp.mechanism(private={"x": dp.local([1, True])})
def wrong_int_is_not_a_flag(x, epsilon: float = 1.0):
    """The two are equal, and only one is a bool."""
    return isinstance(x, bool | None)


@BIT
def wrong_signed_flag_is_no_flag(bit: bool, epsilon: float = 1.0):
    """A sign makes an int of a bool."""
    return None if isinstance(+bit, bool) else bit


@BIT
def wrong_keys_are_no_list(bit: bool, epsilon: float = 1.0):
    """A view of a dict is not a list."""
    return None if isinstance({0: 0}.values(), list) else bit


@BIT
def wrong_default_is_an_int(bit: bool, lo: float = 0, epsilon: float = 1.0):
    """The default is not of the annotated class."""
    return bit if isinstance(lo, int) else None


@dataclass
class Person:
    age: int


@dp.mechanism(private={"xs": dp.l1(1, length=2)})
def wrong_for_a_pair(xs: tuple[float, float], epsilon: float = 1.0):
    """The input is a tuple."""
    return xs if isinstance(xs, tuple) else dp.laplace(xs, 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove((bool, bool))})
def wrong_for_rows_that_are_lists(rows: list[list[bool]], epsilon: float = 1.0):
    """Each row is a list, so the weight of 5 is used."""
    return dp.laplace(sum(5 if isinstance(row, list) else 1 for row in rows), 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove((bool, bool))})
def wrong_count_of_rows_that_are_lists(rows: list[list[bool]], epsilon: float = 1.0):
    """A row can equal the list."""
    return sum(row == [True, True] for row in rows)


@dp.mechanism(private={"xs": dp.pairs([([0], [1])])})
def wrong_for_listed_tuples(xs: tuple[int, ...], epsilon: float = 1.0):
    """The listed inputs are passed as tuples."""
    return xs == (0,)


@dp.mechanism(private={"people": dp.add_remove({"age": range(3)})})
def wrong_for_rows_of_a_class(people: list[Person], epsilon: float = 1.0):
    """Each row is passed as a Person."""
    return sum(isinstance(person, Person) for person in people)


@dataclass(frozen=True)
class Quiet:
    secret: int

    def shown(self):
        return 0


@dataclass(frozen=True)
class Loud(Quiet):
    def shown(self):
        return self.secret


@dp.mechanism(private={"x": dp.pairs([(Loud(0), Loud(1))])})
def wrong_for_inputs_of_a_subclass(x: Quiet, epsilon: float = 1.0):
    """The method that runs is not that of the annotated class."""
    return x.shown()
