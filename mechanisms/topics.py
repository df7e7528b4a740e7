"""The Topics API from its parts, beside the third-party cookies that it was meant to replace.

A tracker would like a browsing history. A cookie hands it over. Topics generalises the history to
its `k` top topics of `m`, picks one of them, and with probability `r` reports any topic instead.
Its Bayes capacity is r + m (1 - r) / k, and its epsilon is ln(1 + m (1 - r) / (k r)).

Measure each channel with `dpverify leakage topics.py::NAME`.
"""

import math

import dpverify as dp

__all__ = [
    "any_topic",
    "bounded_noise",
    "generalise",
    "histories",
    "random_topic",
    "third_party_cookies",
    "topic_sets",
    "topics_api",
]

SITES_A_TOPIC = 3  # site number s has the topic s // 3


def topic_sets(m: int, k: int) -> list[tuple[int, ...]]:
    """Runs of `k` topics. Sets that between them hold every topic give the same two figures."""
    return [tuple(sorted((first + step) % m for step in range(k))) for first in range(m)]


def histories(m: int, k: int) -> list[tuple[int, ...]]:
    """Three people for each set of topics: each visits sites of their own on them, twice."""
    return [
        (*[SITES_A_TOPIC * topic + person for topic in topics * 2], person)
        for topics in topic_sets(m, k)
        for person in range(SITES_A_TOPIC)
    ]


@dp.channel(secret={"history": histories})
def third_party_cookies(history: tuple[int, ...], m: int = 349, k: int = 5) -> tuple[int, ...]:
    """A tracker that is on every site sees every visit."""
    return history


@dp.channel(secret={"history": histories})
def generalise(history: tuple[int, ...], m: int = 349, k: int = 5) -> tuple[int, ...]:
    """The `k` topics with the most visits."""
    visits = [0] * m
    for site in history:
        visits[site // SITES_A_TOPIC] += 1
    top = []
    for _ in range(k):
        top.append(dp.argmax(visits))
        visits[top[-1]] = -1
    return tuple(sorted(top))


@dp.channel(secret={"top": topic_sets})
def bounded_noise(top: tuple[int, ...], m: int = 349, k: int = 5) -> int:
    """One of the top topics."""
    return dp.choice(top)


@dp.channel(secret={"top": topic_sets})
def any_topic(top: tuple[int, ...], m: int = 349, k: int = 5) -> int:
    """A topic that owes nothing to the person."""
    return dp.randrange(m)


@dp.mechanism(
    private={"topic": dp.local(lambda m: range(m))},
    epsilon=lambda m, r: math.log(1 + m * (1 - r) / r),
    assume=lambda m, r: m >= 2 and 0 < r < 1,
)
def random_topic(topic: int, m: int = 349, r: float = 0.05) -> int:
    """The last step of the Topics API: with probability `r`, any of the `m` topics.

    Source: the Topics API.
    Expected: proved
    """
    return dp.randrange(m) if dp.flip(r) else topic


@dp.channel(secret={"history": histories})
def topics_api(history: tuple[int, ...], m: int = 349, k: int = 5, r: float = 0.05) -> int:
    """The cascade of the three parts."""
    return random_topic(bounded_noise(generalise(history, m, k), m, k), m, r)
