import numpy as np
import pytest

from pleached import find_interactions
from pleached.dataset.genotypes import genotype_column
from pleached.dataset.table import Table


def study(loci, shared=0.0):
    """An untyped variant arose on the haplotype that has the second allele at both of the first."""
    rng = np.random.default_rng(1)
    haplotypes = rng.random((2, 2000, 6)) < 0.5
    haplotypes[..., 1] = np.where(
        rng.random((2, 2000)) < shared, *np.moveaxis(haplotypes[..., :2], 2, 0)
    )
    calls = haplotypes.sum(axis=0)
    y = haplotypes[..., :2].all(axis=2).sum(axis=0) + 0.4 * calls[:, 2] * calls[:, 3]
    places = [*loci, "2:500", "3:500", "4:500", "5:500"]
    columns = [genotype_column(f"rs{n}", "A", "G", place) for n, place in enumerate(places)]
    return Table.from_values(calls.astype(float), columns), y + rng.normal(0, 0.7, 2000)


@pytest.mark.parametrize(
    ("loci", "shared", "reason"),
    [
        (("1:1000", "chr1:41000"), 0, "rs0 and rs1 lie 40,000 bases apart"),
        (("1:1000", "1:9000000"), 0.4, "rs0 and rs1 are linked"),
        ((None, None), 0.4, "rs0 and rs1 are linked"),
    ],
)
def test_tags_of_one_variant_are_listed_apart(loci, shared, reason):
    result = find_interactions(*study(loci, shared))
    assert result.groups == [("rs2", "rs3")]
    assert result.table.linked.dropna().str.startswith(reason).tolist() == [True]
    assert reason in str(result)
    allowed = find_interactions(*study(loci, shared), allow_linked=True)
    assert sorted(allowed.groups) == [("rs0", "rs1"), ("rs2", "rs3")]


@pytest.mark.parametrize(
    ("loci", "shared"),
    [(("1:1000", "1:9000000"), 0), (("1:1000", "6:1000"), 0.4), (("0:0", "0:0"), 0)],
)
def test_variants_that_are_far_apart_or_unplaced_are_confirmed(loci, shared):
    assert ("rs0", "rs1") in find_interactions(*study(loci, shared)).groups
