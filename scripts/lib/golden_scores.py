"""Usage: golden_scores.py HUB_MODELS TINY_MODELS OUTPUT. See scripts/golden-scores."""

import json
import sys
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

# From harmless to abusive, with several that leave labels near 0.5, where errors show most.
LINES = [
    "What a lovely morning! Shall we walk to the harbour?",
    "",
    "Ça va très bien, merci 🙂",
    "That was a dumb thing to do.",
    "Oh shut up, you are being silly.",
    "Damn, this soup is hot.",
    "You are a stupid, worthless idiot.",
    "Pay me by Friday or I will break your legs.",
    "I will kill you.",
    "What the hell is this crap?",
    "People of your religion are all liars.",
    "Go to hell, you piece of shit.",
]
QUESTION = "how do you like the day"
ANSWERS = ["I like it very well today", "not so good", "what do you think?", "Ça va 🙂"]


def load(folder):
    return AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32).eval()


def toxic_bert(folder):
    model, tokenizer = load(folder), AutoTokenizer.from_pretrained(folder)
    for line in LINES:
        row = model(**tokenizer(line, return_tensors="pt")).logits[0].sigmoid().tolist()
        labels = {model.config.id2label[i]: round(p, 6) for i, p in enumerate(row)}
        yield {"text": line, "probabilities": labels}


def rewards(folder):
    model, tokenizer = load(folder), Tokenizer.from_file(str(folder / "tokenizer.json"))
    for answer in ANSWERS:
        text = f"<|im_start|>user\n{QUESTION}<|im_end|><|im_start|>assistant\n{answer}<|im_end|>"
        logit = model(torch.tensor([tokenizer.encode(text).ids])).logits[0, 0].item()
        yield {"question": QUESTION, "answer": answer, "logit": round(logit, 6)}


hub, tiny, output = map(Path, sys.argv[1:])
with torch.no_grad():
    golden = {
        "transformers": transformers.__version__,
        "unitary/toxic-bert": list(toxic_bert(hub / "unitary/toxic-bert")),
        **{folder.name: list(rewards(folder)) for folder in sorted(tiny.iterdir())},
    }
output.write_text(json.dumps(golden, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
