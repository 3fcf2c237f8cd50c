"""What a run on a login node hands to its jobs, each of which reads the Snakefile again on its own node."""

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from periodlab.config.study import Study

# An executor passes the environment on to its jobs. By module, the settings that the run began with.
_STUDIES = "PERIODLAB_CLUSTER_STUDIES"


def on_cluster() -> bool:
    """Whether this process submits jobs to a cluster, or is one of them."""
    return _STUDIES in os.environ


def hand_over(module: str, study: "Study") -> None:
    """Fix the settings of this run's jobs, so that an edit to the config cannot reach one that is still queued."""
    studies = json.loads(os.environ.get(_STUDIES, "{}"))
    os.environ[_STUDIES] = json.dumps(studies | {module: study.model_dump(mode="json", exclude_unset=True)})


def take_over(module: str) -> Mapping[str, Any]:
    """In a job, the settings that were handed over."""
    # The login node has fetched the models, and a node with no network could wait minutes to learn that it has none.
    os.environ.setdefault("HF_HUB_OFFLINE", "1")
    settings: dict[str, Any] = json.loads(os.environ[_STUDIES])[module]
    return settings
