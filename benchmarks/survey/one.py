"""One measurement, in the input's folder: python -m survey.one MODULE FUNCTION

The function sets up, and returns the work: a function from a call's number to a list of numbers.
This prints when the first answer came, that call's seconds and answer, and a warm call's seconds.
"""

import json
import sys
import time
import warnings
from importlib import import_module
from itertools import count
from types import SimpleNamespace

WARMING_SECONDS, MOST_CALLS = 1.5, 199

warnings.simplefilter("ignore")
with open("input.json") as file:
    given = SimpleNamespace(**json.load(file))
work = getattr(import_module(f"survey.{sys.argv[1]}"), sys.argv[2])(given)
seconds = []
for call in count():
    start = time.perf_counter()
    result = work(call)
    seconds.append(time.perf_counter() - start)
    if not call:
        answered, answer = time.time(), [float(number) for number in result]
    elif call == MOST_CALLS or sum(seconds[1:]) > WARMING_SECONDS:
        break
later = sorted(seconds[len(seconds) // 2 :])
# What loops over rows is timed on some of them, and stands for so many times that work.
times = getattr(work, "times", 1)
print(
    json.dumps([answered + seconds[0] * (times - 1), later[(len(later) - 1) // 2] * times, answer])
)
