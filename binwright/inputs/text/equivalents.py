"""The texts that Unicode normalization makes equal, for engines that cannot normalize."""

import math
from collections import defaultdict
from functools import cache
from itertools import permutations, product
from unicodedata import combining, is_normalized, normalize

_MAX_EQUIVALENTS = 32
_MAX_PERMUTED_MARKS = 4
_DECOMPOSABLE_LIMIT = 0x30000  # no higher code point has a decomposition


def list_equivalent_texts(text: str) -> tuple[list[str], set[str]]:
    """Return texts with the NFC form `text`, and characters of which each other one contains one.

    Beyond `_MAX_EQUIVALENTS` texts, only the composed and the decomposed form are listed.
    """
    if text.isascii():
        return [text], set()
    forms = list(map(_list_cluster_forms, _split_clusters(text)))
    if math.prod(map(len, forms)) <= _MAX_EQUIVALENTS:
        return list(map("".join, product(*forms))), set()
    markers = {form[-1] for cluster_forms in forms for form in cluster_forms[1:]}
    return [text, normalize("NFD", text)], markers


def _split_clusters(text: str) -> list[str]:
    """Split `text` into base characters, each with the combining marks that follow it."""
    clusters: list[str] = []
    for character in text:
        if clusters and combining(character):
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _list_cluster_forms(cluster: str) -> list[str]:
    """Return `cluster`, and then its other orders of marks and degrees of composition."""
    if cluster.isascii():
        return [cluster]
    decomposed = normalize("NFD", cluster)
    base, marks = decomposed[0], decomposed[1:]
    orders = map("".join, permutations(marks)) if len(marks) <= _MAX_PERMUTED_MARKS else [marks]
    forms = [cluster, decomposed]
    for order in orders:
        forms.append(base + order)
        for length in range(len(marks) + 1):
            heads = _build_composition_table().get(normalize("NFD", base + order[:length]), [])
            forms += [head + order[length:] for head in heads]
    return [form for form in dict.fromkeys(forms) if normalize("NFD", form) == decomposed]


@cache
def _build_composition_table() -> dict[str, list[str]]:
    """Return the characters that have each canonical decomposition."""
    characters_by_decomposition = defaultdict(list)
    for character in map(chr, range(_DECOMPOSABLE_LIMIT)):
        if not is_normalized("NFD", character):
            characters_by_decomposition[normalize("NFD", character)].append(character)
    return dict(characters_by_decomposition)
