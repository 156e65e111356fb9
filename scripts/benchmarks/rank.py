"""Times `modelberth rank` and pandas with evalica on one file, and compares their ratings."""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from importlib.metadata import version

BATTLES, MODELS, RUNS = 2_000_000, 500, 3

# Evalica is several times as fast on lists as on the columns of a data frame.
PEER = """
import sys, evalica, pandas
votes = pandas.read_csv(sys.argv[1], dtype=object)
labels = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
winners = [labels[label] for label in votes["winner"].tolist()]
result = evalica.bradley_terry(votes["left"].tolist(), votes["right"].tolist(), winners)
print(result.scores.to_json(double_precision=15))
"""

GENERATE = f"""
import sys, numpy, pandas
random = numpy.random.default_rng(1)
names = numpy.array([f"team-{{i % 37}}-chat-{{i}}_v1" for i in range({MODELS})])
truth = random.normal(0, 100, {MODELS})
left = random.integers({MODELS}, size={BATTLES})
right = (left + random.integers(1, {MODELS}, size={BATTLES})) % {MODELS}
expected = 1 / (1 + 10 ** ((truth[right] - truth[left]) / 400))
tie, draw = 0.4 * numpy.minimum(expected, 1 - expected), random.random({BATTLES})
winner = numpy.where(draw < tie, "tie", numpy.where(draw < expected + tie / 2, "left", "right"))
votes = pandas.DataFrame(dict(left=names[left], right=names[right], winner=winner))
votes.to_csv(sys.argv[1], index=False)
"""


def run(command):
    """Returns the seconds, the peak megabytes and the JSON output of a process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, megabytes, json.loads(output)


def main(file, *modelberth):
    if not os.path.exists(file):
        subprocess.run([sys.executable, "-c", GENERATE, file + ".part"], check=True)
        os.rename(file + ".part", file)
    # So that no timed run pays for compiling the peer's modules.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run([sys.executable, "-c", "import evalica, pandas"], check=True)
    peer = f"pandas {version('pandas')}, evalica {version('evalica')}"
    commands = {
        "modelberth rank, with intervals": [*modelberth, "--json", "rank", file],
        peer: [sys.executable, "-c", PEER, file],
    }
    rounds = [[run(command) for command in commands.values()] for _ in range(RUNS)]

    size = os.path.getsize(file) / 1e6
    print(f"{BATTLES:,} battles among {MODELS} models, {size:.0f} MB; median of {RUNS} runs")
    ours = statistics.median(results[0][0] for results in rounds)
    for name, results in zip(commands, zip(*rounds)):
        seconds = statistics.median(result[0] for result in results)
        megabytes = statistics.median(result[1] for result in results)
        print(f"{name:48} {seconds:5.2f} s {megabytes:5.0f} MB {seconds / ours:5.1f}x")

    theirs = {name: 400 * math.log10(score) for name, score in rounds[0][1][2].items()}
    shift = 1000 - statistics.mean(theirs.values())
    ratings = rounds[0][0][2]["ratings"]
    gap = max(abs(row["rating"] - theirs[row["name"]] - shift) for row in ratings)
    print(f"Largest difference between the two sets of ratings: {gap:.4f} points")
    if gap > 1:
        sys.exit("The ratings disagree.")


main(*sys.argv[1:])
