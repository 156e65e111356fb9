"""Converts the vocabularies that ship in their makers' packages, and tokenizes with both.

Usage: published.py MODEL TEXT_FILE MODELBERTH_COMMAND...

The packages hold tiktoken and SentencePiece files. transformers turns those into the files that a
fine-tune's repository has, and the expected ids come from the maker's own code.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import dashscope
import llama_models
import mistral_common
from dashscope.tokenizers import qwen_tokenizer
from llama_models.llama3.tokenizer import Tokenizer as Llama3
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
from tokenizers import processors
from transformers.convert_slow_tokenizer import TikTokenConverter
from transformers.integrations.mistral import convert_tekken_tokenizer

MISTRAL = Path(mistral_common.__file__).parent / "data"
SAMPLE = "I'm sure THEY'RE paid $1234567.89.\r\nparseHTTP(myValue); // a/b\n\tCafé привет 你好，世界 🙂👍🏽\n"


def mistral(source, name):
    def write(folder, text):
        if name == "tokenizer.json":
            converted = convert_tekken_tokenizer(str(MISTRAL / source))
            # Without this, transformers' encode adds no BOS, and neither does the GGUF.
            converted.backend_tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
            converted.save_pretrained(folder)
        else:
            shutil.copy(MISTRAL / source, folder / name)
        return MistralTokenizer.from_file(str(MISTRAL / source)).instruct_tokenizer.tokenizer.encode(text, bos=True, eos=False)

    return write


def llama(folder, text):
    file = Path(llama_models.__file__).parent / "llama3/tokenizer.model"
    reference, bos = Llama3(file), "<|begin_of_text|>"
    tokenizer = TikTokenConverter(str(file), pattern=reference.pat_str).converted()
    tokenizer.add_special_tokens(list(reference.special_tokens))
    tokenizer.post_processor = processors.TemplateProcessing(f"{bos} $A", special_tokens=[(bos, reference.bos_id)])
    tokenizer.save(str(folder / "tokenizer.json"))
    return reference.encode(text, bos=True, eos=False)


def qwen(as_json):
    def write(folder, text):
        file = str(Path(dashscope.__file__).parent / "resources/qwen.tiktoken")
        tokenizer = TikTokenConverter(file, pattern=qwen_tokenizer.PAT_STR).converted()
        tokenizer.save(str(folder / "tokenizer.json")) if as_json else tokenizer.model.save(str(folder))
        (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "Qwen2Tokenizer"}')
        return qwen_tokenizer.QwenTokenizer(file).encode(text)

    return write


CASES = {
    "Mistral tekken.json": mistral("tekken_240718.json", "tekken.json"),
    "Mistral tekken as tokenizer.json": mistral("tekken_240718.json", "tokenizer.json"),
    "Mistral SentencePiece v1": mistral("tokenizer.model.v1", "tokenizer.model"),
    "Mistral SentencePiece v3": mistral("mistral_instruct_tokenizer_240323.model.v3", "tokenizer.model"),
    "Llama 3 as tokenizer.json": llama,
    "Qwen as tokenizer.json": qwen(True),
    "Qwen as vocab.json and merges.txt": qwen(False),
}


def output_of(*command, text=None):
    result = subprocess.run(command, input=text, capture_output=True)
    return json.loads(result.stdout) if result.returncode == 0 else sys.exit((result.stdout + result.stderr).decode())


def ids_in_llama_cpp(model, text, modelberth):
    gguf = output_of(*modelberth, "quantize", model, "--recipe", "bf16", "--to", model.parent / "store")["location"]
    return output_of("llama-tokenize", "-m", f"{gguf}/model.gguf", "--ids", "--stdin", "--no-escape", text=text.encode())


def ids_in_a_prompt(model, text, modelberth):
    formatter, conversation = model.parent / "formatter.json", model.parent / "conversation.json"
    templates = dict.fromkeys(("memory_template", "prompt_template", "response_template"), "")
    formatter.write_text(json.dumps(templates | dict.fromkeys(("bot_template", "user_template"), "{message}")))
    conversation.write_text(json.dumps({"bot_name": "B", "user_name": "U", "chat_history": [{"sender": "U", "message": text}]}))
    options = ("--formatter", formatter, "--conversation", conversation, "--max-input-tokens", "8192")
    return output_of(*modelberth, "format", "--tokenizer", model, *options)["token_ids"]


def main(model, text_file, *modelberth):
    text, passed = SAMPLE + Path(text_file).read_text().strip(), True
    print(", ".join(f"{name} {version(name)}" for name in ("mistral-common", "llama-models", "dashscope")))
    for name, write in CASES.items():
        with tempfile.TemporaryDirectory() as work:
            copy = shutil.copytree(model, Path(work, "model"), ignore=shutil.ignore_patterns("tokenizer*"))
            expected, command = write(copy, text), (*modelberth, "--json", "--home", f"{work}/home")
            results = {"llama.cpp": ids_in_llama_cpp(copy, text, command) == expected}
            if (copy / "tokenizer_config.json").exists() or (copy / "tokenizer.json").exists():
                results["a prompt"] = ids_in_a_prompt(copy, text, command) == expected
        verdicts = (f"{'the same' if same else 'DIFFERENT'} in {where}" for where, same in results.items())
        print(f"{name}: {len(expected)} ids, {', '.join(verdicts)}", flush=True)
        passed &= all(results.values())
    sys.exit(0 if passed else "Some ids differ from those of the maker's tokenizer.")


if __name__ == "__main__":
    main(*sys.argv[1:])
