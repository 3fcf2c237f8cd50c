"""What is compared with what, and how often it is resampled."""

from pydantic import Field

from periodlab.config.base import Settings


class Inference(Settings):
    """Tests and intervals."""

    seed: int = 0
    """Seeds every resampling. A contrast's draws depend on this number and its own names alone."""

    bootstraps: int = Field(2000, ge=10, le=100_000)
    """Resamples behind each bootstrap interval."""

    permutations: int = Field(5000, ge=10, le=1_000_000)
    """Resamples behind each permutation test. A design with fewer arrangements than this is enumerated exactly."""

    marker_permutations: int = Field(10_000, ge=10, le=1_000_000)
    """Label permutations behind the tests of marker alignment."""

    confidence: float = Field(0.95, ge=0.5, lt=1)
    """The level of every interval, as a fraction: 0.95 for 95%."""

    marker_min_g: float = Field(0.25, ge=0)
    """A stable marker's Hedges' g between period and modern authors is at least this large, in either direction."""

    marker_max_q: float = Field(0.05, gt=0, le=1)
    """A stable marker's Benjamini-Hochberg q is below this."""


class Comparison(Settings):
    """Ranks and tests the texts by any label, with no condition or control. A study without conditions does so by
    `group` unless this says otherwise."""

    by: str = Field("group", min_length=1)
    """A column of your manifest or table, such as `model`, `author` or `gender`."""

    corpora: list[str] = []
    """The corpora and workflows whose texts are compared. By default, all but the `counts` corpora, or those too if no
    other text has the label."""
