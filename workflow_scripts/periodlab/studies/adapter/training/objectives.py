"""What training minimises. A step's loss is the sum of its passes' losses over the sum of its examples' weights."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from periodlab.studies.adapter.training.examples import Example
from periodlab.studies.adapter.training.student import Student


class Likelihood:
    """The mean negative log-likelihood of the replies' tokens."""

    def weight(self, example: Example) -> int:
        return example.reply_tokens

    def total(self, examples: Sequence[Example], log_probabilities: Tensor) -> Tensor:
        return -log_probabilities.sum()


class DirectPreference:
    """The mean of -log sigmoid(beta (gain of the chosen reply - gain of the rejected one)) (Rafailov et al., 2023).

    A gain is the log-probability less what it was for `student` when this was made.
    """

    def __init__(self, student: Student, examples: Sequence[Example], beta: float) -> None:
        self._reference, self._beta = student.score(examples), beta

    def weight(self, example: Example) -> int:
        return 1

    def total(self, examples: Sequence[Example], log_probabilities: Tensor) -> Tensor:
        chosen, rejected = (log_probabilities - torch.stack([self._reference[one] for one in examples])).unbind(1)
        return -logsigmoid(self._beta * (chosen - rejected)).sum()


Objective = Likelihood | DirectPreference
