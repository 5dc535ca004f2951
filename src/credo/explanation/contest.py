"""A diagnosis and a decision are alike: options with scores that are linear in a posterior."""

import numpy as np

from credo.arrays import ROUNDING, Floats, Integers, log_sum, shares
from credo.decision.choice import choose
from credo.explanation.variations import Variations, first_best


class Contest:
    """`values` is [option, kept states]. Without it the options are those states themselves."""

    def __init__(
        self, variations: Variations, options: tuple[str, ...], values: Floats | None = None
    ) -> None:
        self.variations, self.options, self.values = variations, options, values
        self.winner = int(self.winners(shares(variations.found)))

    def scores(self, weights: Floats) -> Floats:
        """From [..., kept states] to [..., option]."""
        return weights if self.values is None else weights @ self.values.T

    def winners(self, posteriors: Floats) -> Integers:
        if self.values is None:
            return first_best(posteriors, ROUNDING * posteriors.max(axis=-1, keepdims=True))
        return choose(self.values, posteriors.T)[0]

    def advantage(self, logs: Floats, rival: int) -> Floats:
        """The log of what the rival gains on the winner over what it loses. Unlike a difference of
        scores, this still moves when the posterior is all but certain."""
        if self.values is None:
            gains, losses = logs[..., rival], logs[..., self.winner]
        else:
            lead = self.values[rival] - self.values[self.winner]
            with np.errstate(divide="ignore"):
                gains, losses = (log_sum(logs + np.log(np.maximum(d, 0))) for d in (lead, -lead))
        return np.maximum(gains, -1e9) - np.maximum(losses, -1e9)
