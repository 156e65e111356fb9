"""Converts the full vocabularies that ship with mistral-common, and tokenizes with both.

Usage: mistral.py MODEL TEXT_FILE MODELBERTH_COMMAND...
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import mistral_common
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

DATA = Path(mistral_common.__file__).parent / "data"
FILES = {
    "tekken_240718.json": "tekken.json",
    "tokenizer.model.v1": "tokenizer.model",
    "mistral_instruct_tokenizer_240323.model.v3": "tokenizer.model",
}
SAMPLE = "I'm sure THEY'RE paid $1234567.89.\r\nparseHTTP(myValue); // a/b\n\tCafé привет 你好，世界 🙂👍🏽\n"


def output_of(*command, text=None):
    return json.loads(subprocess.run(command, input=text, capture_output=True, check=True).stdout)


def ids_in_llama_cpp(model, source, name, text, modelberth):
    with tempfile.TemporaryDirectory() as work:
        copy = shutil.copytree(model, f"{work}/model", ignore=shutil.ignore_patterns("tokenizer*"))
        shutil.copy(DATA / source, f"{copy}/{name}")
        options = ("--json", "--home", f"{work}/home", "--recipe", "bf16", "--to", f"{work}/store")
        gguf = output_of(*modelberth, "quantize", copy, *options)["location"] + "/model.gguf"
        return output_of("llama-tokenize", "-m", gguf, "--ids", "--stdin", "--no-escape", text=text.encode())


def main(model, text_file, *modelberth):
    text, passed = SAMPLE + Path(text_file).read_text().strip(), True
    print(f"mistral-common {mistral_common.__version__}")
    for source, name in FILES.items():
        reference = MistralTokenizer.from_file(str(DATA / source)).instruct_tokenizer.tokenizer
        expected = reference.encode(text, bos=True, eos=False)
        same = ids_in_llama_cpp(model, source, name, text, modelberth) == expected
        print(f"{source}: {len(expected)} ids, {'the same' if same else 'DIFFERENT'} in llama.cpp")
        passed &= same
    sys.exit(0 if passed else "llama.cpp tokenizes differently from mistral-common.")


if __name__ == "__main__":
    main(*sys.argv[1:])
