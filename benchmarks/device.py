"""Where the benchmarks of models run."""

import torch

from periodlab.config.models import Device

DEVICE: Device = "cuda" if torch.cuda.is_available() else "cpu"
