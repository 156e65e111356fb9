"""Trains small tokenizers of each kind, and records the ids that the reference libraries give.

Usage: tokens.py HUB_MODELS GOLDEN
"""

import base64
import inspect
import io
import json
import sys
from pathlib import Path

import sentencepiece
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoTokenizer
from transformers.convert_slow_tokenizer import TikTokenConverter, bytes_to_unicode
from transformers.integrations.mistral.tokenizer import MistralConverter
from transformers.models.qwen2.tokenization_qwen2 import PRETOKENIZE_REGEX as QWEN_PATTERN
from transformers.tokenization_utils_base import generate_merges

import golden

TEXTS = {
    "prose": "Hello there! I'm sure she'll say it's fine, and THEY'RE not worried.",
    "numbers": "In 2024 we paid $1234567.89 for 12 of the 3rd kind, or 100%.",
    "spaces": "  two before,   three inside\tand a tab.\n\n  Then lines \r\nend. ",
    "code": "parseHTTPResponse(myValue);\n// see a/b/c...\n/* camelCase */ x[i]+=1;\n/done",
    "scripts": "Café naïve über привет 你好，世界 🙂👍🏽",
    "chat": "<|im_start|>user\nHi <think>so</think>there<|im_end|>\n<|im_start|>assistant\n",
}
PLAIN = [name for name in TEXTS if name != "chat"]
LLAMA_3_PATTERN = inspect.signature(TikTokenConverter).parameters["pattern"].default
TEKKEN_PATTERN = (
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
ENDINGS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
GPT_4O_PATTERN = (
    TEKKEN_PATTERN.replace(r"\p{M}]+|", r"\p{M}]+" + ENDINGS + "|").replace(r"\p{M}]*|\p{N}", r"\p{M}]*" + ENDINGS + r"|\p{N}{1,3}")
)
DEEPSEEK_PATTERNS = (
    r"\p{N}{1,3}",
    "[一-龥぀-ゟ゠-ヿ]+",
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"
    "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
)
CHATML = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]


def case(files, encode, texts=tuple(TEXTS)):
    return {"files": files, "ids": {name: encode(TEXTS[name]) for name in texts}}


def encoder(tokenizer):
    return lambda text: tokenizer.encode(text).ids


def variant(base, tokenizer, *parts):
    """A tokenizer.json that is a shared file but for some parts."""
    saved = json.loads(tokenizer.to_str())
    return {"base": base, "set": {part: saved[part] for part in parts}}


def byte_level(use_regex=False):
    return pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=use_regex)


def split_by(*patterns):
    return pre_tokenizers.Sequence([*(pre_tokenizers.Split(Regex(it), "isolated") for it in patterns), byte_level()])


def with_bos(token, tokenizer):
    return processors.TemplateProcessing(single=f"{token} $A", special_tokens=[(token, tokenizer.token_to_id(token))])


def train_byte_level():
    """Trained without splitting, so that merges cross the places where the patterns differ."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = byte_level()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=560, special_tokens=CHATML, initial_alphabet=alphabet, max_token_length=5, show_progress=False
    )
    tokenizer.train_from_iterator([TEXTS[name] for name in PLAIN] + ["23 34 45 56 67 02 24 00 eH yV lC"], trainer)
    tokenizer.add_tokens(["<think>", "</think>"])
    return tokenizer


def byte_level_cases(tokenizer, folder):
    tokenizer.save(str(folder / "byte-level.json"), pretty=False)
    splits = {
        "gpt-2": byte_level(use_regex=True),
        "smollm": pre_tokenizers.Sequence([pre_tokenizers.Digits(True), byte_level(use_regex=True)]),
        "qwen": split_by(QWEN_PATTERN),
        "glm": split_by(LLAMA_3_PATTERN),
        "phi-4": split_by(LLAMA_3_PATTERN),
        "phi-4-mini": split_by(GPT_4O_PATTERN),
        "deepseek-v3": split_by(*DEEPSEEK_PATTERNS),
        "llama-3": split_by(LLAMA_3_PATTERN),
    }
    for name, split in splits.items():
        tokenizer.pre_tokenizer = split
        if name == "llama-3":
            tokenizer.model.ignore_merges = True
            bos = with_bos(CHATML[0], tokenizer)
            tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), bos])
        file = variant("byte-level.json", tokenizer, "pre_tokenizer", "post_processor")
        yield name, case({"tokenizer.json": file}, encoder(tokenizer))


def tekken_cases(trained, folder):
    byte_of = {symbol: byte for byte, symbol in bytes_to_unicode().items()}
    learned = sorted(trained.get_vocab(with_added_tokens=False).items(), key=lambda entry: entry[1])[len(CHATML) + 256 :]
    tokens = [bytes([byte]) for byte in range(256)] + [bytes(byte_of[c] for c in text) for text, _ in learned]
    specials = ["<unk>", "<s>", "</s>", "<pad>", *CHATML]
    tekken = {
        # As in Mistral's files, the last ranks lie beyond the vocabulary and must be cut.
        "config": {"pattern": TEKKEN_PATTERN, "default_vocab_size": len(tokens) - 10, "default_num_special_tokens": 10},
        "vocab": [{"rank": i, "token_bytes": base64.b64encode(token).decode()} for i, token in enumerate(tokens)],
        "special_tokens": [{"rank": i, "token_str": text, "is_control": True} for i, text in enumerate(specials)],
    }
    (folder / "tekken.json").write_text(golden.compact(tekken))
    tokenizer = MistralConverter(str(folder / "tekken.json")).converted()
    tokenizer.post_processor = with_bos("<s>", tokenizer)
    tokenizer.save(str(folder / "tekken-converted.json"), pretty=False)
    yield "tekken-from-tekken.json", case({"tekken.json": "tekken.json"}, encoder(tokenizer))
    right = case({"tokenizer.json": "tekken-converted.json"}, encoder(tokenizer))
    yield "tekken-from-tokenizer.json", right
    tokenizer.pre_tokenizer = split_by(LLAMA_3_PATTERN)
    wrong = variant("tekken-converted.json", tokenizer, "pre_tokenizer")
    yield "tekken-beside-a-wrong-pattern", right | {"files": {"tokenizer.json": wrong, "tekken.json": "tekken.json"}}


def sentencepiece_cases(folder):
    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([TEXTS["prose"], TEXTS["numbers"], "three lines end inside, before a value"]),
        model_writer=proto,
        model_type="bpe",
        vocab_size=400,
        byte_fallback=True,
        split_digits=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    (folder / "sentencepiece.model").write_bytes(proto.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
    files = {"tokenizer.model": "sentencepiece.model"}
    yield "sentencepiece-from-tokenizer.model", case(files, lambda text: pieces.encode(text, add_bos=True))

    vocabulary = {pieces.id_to_piece(i): i for i in range(len(pieces))}
    merges = generate_merges(vocabulary, {text: pieces.get_score(i) for text, i in vocabulary.items()})
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, unk_token="<unk>", byte_fallback=True, fuse_unk=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    tokenizer.post_processor = with_bos("<s>", tokenizer)
    tokenizer.save(str(folder / "sentencepiece.json"), pretty=False)
    yield "sentencepiece-from-tokenizer.json", case({"tokenizer.json": "sentencepiece.json"}, encoder(tokenizer))

    # As Gemma's: no space before a text, and runs of spaces as added tokens.
    gemma = Tokenizer.from_str(tokenizer.to_str())
    gemma.normalizer = normalizers.Replace(" ", "▁")
    gemma.add_tokens(["▁▁", "\n\n"])
    file = variant("sentencepiece.json", gemma, "normalizer", "added_tokens")
    yield "sentencepiece-as-gemma", case({"tokenizer.json": file}, encoder(gemma))

    tokenizer.add_special_tokens(CHATML)
    added = {"set": {text: tokenizer.token_to_id(text) for text in CHATML}}
    yield "sentencepiece-with-added-tokens", case(files | {"added_tokens.json": added}, encoder(tokenizer))


def main(hub_models, folder):
    trained = train_byte_level()
    cases = dict([*byte_level_cases(trained, folder), *tekken_cases(trained, folder), *sentencepiece_cases(folder)])
    for name, repository in (("smollm2", "HuggingFaceTB/SmolLM2-135M-Instruct"), ("toxic-bert", "unitary/toxic-bert")):
        cases[name] = case({}, AutoTokenizer.from_pretrained(hub_models / repository).encode)
    text = f'{{"texts":{golden.lines(TEXTS)},\n"cases":{golden.lines(cases)}}}\n'
    (folder / "tokens.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
