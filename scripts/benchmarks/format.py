"""Writes the messages of the format benchmark, and times transformers on the same conversations."""

import itertools
import json
import random
import statistics
import string
import sys
import time
from pathlib import Path

BUDGET = 1024
PEER_SECONDS = 1.5


def write(model, work):
    """Words by Zipf's law over the model's vocabulary, and one in fifty made up on the spot."""
    rng = random.Random(1)
    vocabulary = json.loads((model / "tokenizer.json").read_text())["model"]["vocab"]
    words = [token[1:] for token in sorted(vocabulary, key=vocabulary.get)
             if token[0] == "Ġ" and token[1:].isascii() and token[1:].isalpha()]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def english():
        chosen = rng.choices(words, cum_weights=weights, k=rng.randint(4, 22))
        for i in range(len(chosen)):
            if rng.random() < 0.02:
                chosen[i] = "".join(rng.choices(string.ascii_lowercase, k=7))
        return " ".join(chosen).capitalize() + rng.choice("..?!")

    def unspaced():
        return "".join(chr(0x4E00 + rng.randrange(2000)) for _ in range(rng.randint(4, 12))) + "。"

    for name, message, count in ("unspaced", unspaced, 40_000), ("messages", english, 520_000):
        text = "".join(message() + "\n" for _ in range(count))
        (work / f"{name}.txt").write_text(text, encoding="utf-8")


def peer_milliseconds(tokenizer, lines, case):
    times = []
    for end in case["ends"]:
        messages = [{"role": "system", "content": case["memory"]}]
        for i in range(end - case["turns"], end):
            role, name = ("assistant", "Mira") if i % 2 == 0 else ("user", "Sam")
            content = f"{name}: {lines[i]}" if case["named"] else lines[i]
            messages.append({"role": role, "content": content})
        start = time.perf_counter()
        tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"][-BUDGET:]
        times.append(time.perf_counter() - start)
        if sum(times) > PEER_SECONDS and len(times) >= 3:
            break
    return 1000 * statistics.median(times)


def compare(model, work):
    import transformers

    transformers.logging.set_verbosity_error()
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    tokenizer.apply_chat_template([{"role": "user", "content": "Compile the template."}])
    reference = transformers.PreTrainedTokenizerFast(tokenizer_file=str(model / "tokenizer.json"))
    ours = json.loads((work / "ours.json").read_text(encoding="utf-8"))
    lines = {name: (work / name).read_text(encoding="utf-8").splitlines()
             for name in {case["file"] for case in ours["cases"]}}

    print(f"Milliseconds for one prompt, against transformers {transformers.__version__}")
    print(f"{'conversation':<34}{'median':>8}{'p99':>8}{'transformers':>14}{'ratio':>8}")
    for case in ours["cases"]:
        for prompt in case["prompts"]:
            if reference.encode(prompt["text"]) != prompt["ids"] or len(prompt["ids"]) > BUDGET:
                sys.exit(f"Wrong ids for {prompt['text']!r}")
        peer = peer_milliseconds(tokenizer, lines[case["file"]], case)
        print(f"{case['name']:<34}{case['median']:>8.3f}{case['p99']:>8.3f}{peer:>14.1f}"
              f"{peer / case['median']:>7.1f}x")
    for callers, rate in ours["prompts_per_second"].items():
        print(f"Prompts a second on {callers} thread(s): {rate:,.0f}")


if __name__ == "__main__":
    {"write": write, "compare": compare}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
