"""How a screen was analysed, as a paragraph for a paper."""

from pleached.report.page.chapter import Method
from pleached.report.synergy.tables import BEYOND_PARTS, Record

_LOEWE = (
    "Loewe S (1953). The problem of synergism and antagonism of combined drugs. "
    "Arzneimittelforschung 3:285–290."
)
_YADAV = (
    "Yadav B, Wennerberg K, Aittokallio T, Tang J (2015). Searching for drug synergy in complex "
    "dose-response landscapes using an interaction potency model. Computational and Structural "
    "Biotechnology Journal 13:504–513."
)
_SMYTH = (
    "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Statistical Applications in Genetics and Molecular "
    "Biology 3:Article 3."
)
_SIMES = (
    "Simes RJ (1986). An improved Bonferroni procedure for multiple tests of significance. "
    "Biometrika 73:751–754."
)
_MODELS = {
    "bliss": "Bliss independence",
    "hsa": "the highest single agent",
    "loewe": "Loewe additivity",
    "zip": "zero interaction potency",
}


def screen_method(section: Record, *cited: str) -> Method:
    """`cited` are the works of Bliss, and of Benjamini and Hochberg, which other methods share."""
    has_larger = any(BEYOND_PARTS in block["excess"] for block in section["blocks"])
    larger = " Three or four drugs were tested on the excess beyond their smaller combinations."
    return Method(
        "Responses were normalised to the untreated wells. Each block was scored against Bliss "
        "independence (Bliss 1939), the highest single agent and, on fitted Hill curves, Loewe "
        "additivity (Loewe 1953) and zero interaction potency (Yadav et al. 2015). Noise was "
        "modelled as a smooth function of the response, with each block's scale moderated by "
        "empirical Bayes (Smyth 2004), and the errors of the untreated and single-drug wells were "
        f"carried into the tests. The excess over {_MODELS[section['reference']]} was tested over "
        "the whole block and over ranges of its doses, and these t tests were combined by a "
        f"weighted Simes test (Simes 1986).{larger * has_larger} Blocks were confirmed by the "
        "step-up of Benjamini and Hochberg (1995) at a false discovery rate of "
        f"{100 * section['fdr']:g}% over the screen.",
        [*cited, _LOEWE, _YADAV, _SMYTH, _SIMES],
    )
