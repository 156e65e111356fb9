"""Writes src/test/resources/tokenizers: small tokenizers, and the ids that Python gives.

Each tokenizer is a stand-in with a model family's pipeline and markers, and a few hundred tokens
trained on the licence. After scripts/test has downloaded the Hub tokenizers, run:

    source scripts/lib/tools.sh && need_peers && $PYTHON formatters/src/test/python/make_tokenizers.py
"""

import json
from pathlib import Path

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers
from tokenizers import pre_tokenizers, processors, trainers
from transformers import AutoTokenizer

ROOT = Path(__file__).resolve().parents[4]
OUT = ROOT / "formatters/src/test/resources/tokenizers"
HUB = ROOT / ".tools/models"
LINES = [line.strip() for line in (ROOT / "LICENSE").read_text().splitlines() if line.strip()]
CORPUS = LINES + ["Mira: Yes.\n\nYou: No!\nMira:  so   far ... é 你好"] * 60
WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
TEXTS = [
    "",
    "The work is licensed  under the terms, isn't it? 12345 times.",
    " leading and trailing \n",
    "Mira: Yes.\n\nYou: No!\nMira:\tso   far ...\r\nend\nThe end",
    "Café déjà vu, Привет мир 你好。\n世界 👩‍👩‍👧 🇳🇿 \u00a0x \u0000y <b> </b> z",
]


def trained(model, specials, normalizer=None, pre_tokenizer=None, alphabet=(), corpus=CORPUS):
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizer
    tokenizer.pre_tokenizer = pre_tokenizer
    wordpiece = isinstance(model, models.WordPiece)
    trainer = trainers.WordPieceTrainer if wordpiece else trainers.BpeTrainer
    size = len(alphabet) + 260
    tokenizer.train_from_iterator(
        corpus,
        trainer(vocab_size=size, special_tokens=specials, initial_alphabet=list(alphabet),
                show_progress=False),
    )
    return tokenizer


def opening_with(tokenizer, *tokens, closing=()):
    tokenizer.post_processor = processors.TemplateProcessing(
        single=[*tokens, "$A", *closing],
        special_tokens=[(token, tokenizer.token_to_id(token)) for token in (*tokens, *closing)],
    )
    return tokenizer


def byte_level(specials, pattern=WORDS):
    split = [pre_tokenizers.Split(Regex(pattern), "isolated")] if pattern else []
    steps = pre_tokenizers.Sequence(split + [pre_tokenizers.ByteLevel(False, use_regex=False)])
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer = trained(models.BPE(ignore_merges=True), specials, normalizers.NFC(), steps, alphabet)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def sentencepiece(specials, normalizer=None, pre_tokenizer=None):
    """Trained word by word and then run on whole texts, as SentencePiece's BPE is."""
    model = models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    words = trained(model, ["<unk>", *specials], None, pre_tokenizers.Metaspace(), corpus=LINES)
    definition = json.loads(words.to_str())
    vocabulary = definition["model"]["vocab"]
    for byte in range(256):
        vocabulary[f"<0x{byte:02X}>"] = len(vocabulary)
    tokenizer = Tokenizer.from_str(json.dumps(definition))
    tokenizer.normalizer = normalizer
    tokenizer.pre_tokenizer = pre_tokenizer
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    )
    return opening_with(tokenizer, specials[0])


def stand_ins():
    """Yields each name, tokenizer and end-of-sequence token."""
    llama3 = ["<|begin_of_text|>", "<|end_of_text|>", "<|start_header_id|>", "<|end_header_id|>"]
    yield "llama3", opening_with(byte_level(llama3 + ["<|eot_id|>"]), llama3[0]), "<|end_of_text|>"

    glm = byte_level(["<|endoftext|>", "[gMASK]", "<sop>", "<|system|>", "<|user|>", "<|assistant|>"])
    glm.add_tokens([AddedToken(token, normalized=False) for token in ("<think>", "</think>")])
    yield "glm4", opening_with(glm, "[gMASK]", "<sop>"), "<|endoftext|>"

    # Its tokens run across spaces and line ends.
    yield "superword", byte_level(["<|im_start|>", "<|im_end|>"], pattern=None), "<|im_end|>"

    spaces = normalizers.Replace(" ", "▁")
    legacy = normalizers.Sequence([normalizers.Prepend("▁"), spaces])
    yield "llama2", sentencepiece(["<s>", "</s>"], legacy), "</s>"

    first = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    yield "mistral", sentencepiece(["<s>", "</s>", "[INST]", "[/INST]"], None, first), "</s>"

    gemma = sentencepiece(["<bos>", "<eos>", "<start_of_turn>", "<end_of_turn>"], spaces)
    gemma.add_tokens([AddedToken(token, normalized=False) for token in ("\n", "\n\n", "<b>")])
    yield "gemma", gemma, "<eos>"

    stripping = [AddedToken(token, rstrip=True, special=True, normalized=False)
                 for token in ("<|im_start|>", "<|im_end|>")]
    phi3 = sentencepiece(["<s>", "</s>", *stripping], legacy)
    phi3.add_tokens([AddedToken("<b>", rstrip=True, normalized=False)])
    yield "phi3", phi3, "</s>"

    bert = trained(models.WordPiece(unk_token="[UNK]"), ["[UNK]", "[CLS]", "[SEP]"],
                   normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer())
    bert.decoder = decoders.WordPiece()
    # As a training run leaves it.
    bert.enable_truncation(8)
    yield "wordpiece", opening_with(bert, "[CLS]", closing=["[SEP]"]), None


def cases(tokenizer):
    """Ids with what the tokenizer adds, of the texts and of each control token among words."""
    tokenizer.no_truncation()
    markers = [token.content for token in tokenizer.get_added_tokens_decoder().values()][:6]
    texts = TEXTS + [f"{marker}the {marker} work{marker}\n\nof {marker}" for marker in markers]
    return [[text, tokenizer.encode(text).ids] for text in texts]


def main():
    golden = {}
    for name, tokenizer, eos in stand_ins():
        (OUT / name).mkdir(exist_ok=True)
        tokenizer.save(str(OUT / name / "tokenizer.json"), pretty=False)
        (OUT / name / "tokenizer_config.json").write_text(json.dumps({"eos_token": eos}) + "\n")
        golden[name] = cases(tokenizer)
    for name in ("HuggingFaceTB/SmolLM2-135M-Instruct", "google-t5/t5-small",
                 "FacebookAI/xlm-roberta-base"):
        golden[name] = cases(Tokenizer.from_file(str(HUB / name / "tokenizer.json")))
    bert = AutoTokenizer.from_pretrained(HUB / "unitary/toxic-bert")
    golden["unitary/toxic-bert"] = cases(bert.backend_tokenizer)

    rows = (json.dumps([name, *case], separators=(",", ":")) for name in golden for case in golden[name])
    (OUT / "golden.jsonl").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
