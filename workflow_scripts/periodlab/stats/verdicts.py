"""What a difference, its interval and its test allow one to say. All three studies decide it here."""

from typing import Literal

# `borderline`: the interval and the adjusted test disagree. `too_few`: no outcome could have passed the test.
Verdict = Literal["higher", "lower", "borderline", "unclear", "too_few"]
CLEAR = ("higher", "lower")


def verdict(difference: float, low: float, high: float, p: float, confidence: float, least_p: float = 0.0) -> Verdict:
    """`p` and `least_p`, the least that the test could have given, are adjusted. Without an interval, give NaN."""
    alpha = round(1 - confidence, 9)
    if not least_p < alpha:
        return "too_few"
    if p < alpha and not low <= 0 <= high:
        return "higher" if difference > 0 else "lower"
    return "borderline" if p < alpha or low > 0 or high < 0 else "unclear"
