"""Seeded counts of any size with a known truth, for tests and benchmarks. The defaults are the period paper's sizes.

Each text has a `truth`: 0 for modern prose, 1 for period prose. Its log rates move along one direction by that much,
plus its author's or workflow's habits, its premise's and its own. Each block is a Poisson draw.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from periodlab.config.calibration import Calibration, Side
from periodlab.counts import Counts

CONTROL, TREATED = "plain", "period"
CALIBRATION = Calibration(period=Side(groups=["c19"]), modern=Side(groups=["contemporary"]))
BLOCK_TOKENS = 250
# Texts, authors, truth, first year, last year.
Group = tuple[int, int, float, int, int]
GROUPS: Mapping[str, Group] = {
    "c19": (205, 110, 1.0, 1801, 1900),
    "contemporary": (65, 50, 0.0, 1995, 2024),
    "modern_historical": (40, 30, 0.45, 1960, 2020),
}
# Texts in each condition, and whether they are paired by premise.
WORKFLOWS: Mapping[str, tuple[int, bool]] = {"model_a": (20, False), "model_b": (20, True), "model_c": (10, False)}
_KINDS = {"word": 131, "pos": 11, "bigram": 121, "dep": 11, "agg": 12}
_NAMES = "id file corpus group author author_key title genre workflow condition pair premise replicate persona"


def make_counts(
    groups: Mapping[str, Group] = GROUPS,
    workflows: Mapping[str, tuple[int, bool]] = WORKFLOWS,
    *,
    effect: float = 0.3,
    times: int = 1,
    blocks: int = 80,
    drift: float = 0.0,
    seed: int = 0,
) -> Counts:
    """`effect` is the truth of TREATED less that of CONTROL, and `times` multiplies the numbers of texts and authors.

    Only generated texts keep their blocks, as when the human counts are the shipped ones. Their truth changes by
    `drift` from the first block to the last.
    """
    rng = np.random.default_rng(seed)
    features = [f"{kind}:{kind[0]}{number}" for kind, size in _KINDS.items() for number in range(size)]
    base, direction = rng.normal(np.log(0.006), 1.0, len(features)), rng.normal(0, 0.25, len(features))
    # Real features move together, in a few ways.
    factors = rng.normal(0, 0.04, (8, len(features)))

    def habits(size: float) -> Any:
        return size * (rng.normal(size=8) @ factors + rng.normal(0, 0.1, len(features)))

    rows: list[dict[str, Any]] = []
    logs = []
    for group, (texts, authors, truth, first, last) in groups.items():
        own = [(habits(1), truth + rng.normal(0, 0.12), rng.integers(first, last + 1)) for _ in range(authors * times)]
        for number, who in enumerate([*range(len(own)), *rng.integers(len(own), size=(texts - authors) * times)]):
            style, level, year = own[who]
            name = f"Author {group} {who}"
            names = {"id": f"{group}-{number}", "group": group, "author": name, "author_key": name.lower()}
            rows.append(names | {"year": year, "truth": level, "genre": rng.choice(["romance", "adventure"])})
            logs.append(style + habits(0.5))
    for workflow, (texts, paired) in workflows.items():
        style, level = habits(1), rng.normal(-0.1, 0.1)
        for number in range(texts * times):
            premise, shared = (f"premise-{number}", habits(0.5)) if paired else ("", 0)
            for condition, shift in ((CONTROL, 0.0), (TREATED, effect)):
                names = {"id": f"{workflow}-{condition}-{number}", "group": "generated", "author_key": workflow}
                design = {"workflow": workflow, "condition": condition, "pair": premise, "premise": premise}
                rows.append(names | design | {"author": workflow, "truth": level + shift + rng.normal(0, 0.05)})
                logs.append(style + shared + habits(0.5))

    table = pd.DataFrame(rows).reindex(columns=[*_NAMES.split(), "year", "truth"])
    table = table.fillna(dict.fromkeys(_NAMES.split(), "")).astype(dict.fromkeys(_NAMES.split(), "str"))
    table = table.astype({"year": "Int64"}).assign(
        corpus="synthetic",
        title=table["id"],
        words=blocks * BLOCK_TOKENS * rng.integers(1, 8, len(table)),
        sampled_words=blocks * BLOCK_TOKENS,
        dialogue=rng.uniform(0.1, 0.5, len(table)),
    )
    table["whole"] = table["words"] == table["sampled_words"]
    per_token = np.exp(base + np.array(logs) + table["truth"].to_numpy()[:, None] * direction)
    whole = np.column_stack([table["sampled_words"], rng.poisson(per_token * blocks * BLOCK_TOKENS)])

    generated = np.flatnonzero(table["workflow"] != "")
    offsets = np.arange(blocks) / blocks
    along = np.exp(drift * (offsets - 0.5)[:, None] * direction) * BLOCK_TOKENS
    block = np.full((len(generated), blocks, len(features) + 1), BLOCK_TOKENS, dtype=np.int32)
    for place, row in enumerate(generated):
        block[place, :, 1:] = rng.poisson(per_token[row] * along)
    whole[generated] = block.sum(axis=1)
    places = {
        "id": table["id"].iloc[generated].repeat(blocks).reset_index(drop=True),
        "chapter": np.tile(np.arange(blocks) // 4 + 1, len(generated)),
        "offset": np.tile(offsets, len(generated)),
    }
    narration = rng.binomial(whole, 1 - table[["dialogue"]].to_numpy())
    narration[:, 0] = whole[:, 0] * (1 - table["dialogue"])
    return Counts(
        {"synthetic": True, "lists": {"subsets": {"personal_pronouns": features[16:37]}}},
        features,
        table,
        whole.astype(np.int32),
        narration.astype(np.int32),
        pd.DataFrame(places),
        block.reshape(-1, len(features) + 1),
    )
