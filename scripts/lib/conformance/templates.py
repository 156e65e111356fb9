"""Records what transformers makes of chat templates.

    templates.py RESOURCES [FOLDER_OF_TEMPLATES [OUT]]

The templates are their makers' work, so only hashes of their token ids are kept.
"""

import hashlib
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

import transformers
from transformers.utils.chat_template_utils import render_jinja_template

MARKER = re.compile(r"<[|｜][^<>\s]{1,40}[|｜]>|</?think>|<(?:start|end)_of_turn>|\[/?INST]")
CLOCK = re.compile(r"""strftime_now\((["'])[^"']*\1\)""")
VARIABLES = [{}, {"enable_thinking": True}]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def snippets(folder):
    """Our own templates, one to a line with ↵ for a line end, for the language itself."""
    messages = [{"role": "user", "content": " Héllo, wörld 😀\n"}]
    for line in (folder / "snippets.txt").read_text().splitlines():
        source = line.replace("↵", "\n")
        try:
            text = render_jinja_template([messages], chat_template=source)[0][0]
        except Exception:
            text = None
        yield {"template": source, "text": text}


def messages_of(chat):
    system = "\n\n".join(filter(None, [chat.get("memory"), chat.get("prompt")]))
    turns = [{"role": turn["role"], "content": turn["message"]} for turn in chat["chat_history"]]
    return ([{"role": "system", "content": system}] if system else []) + turns


def prompts(resources, template):
    """A hash for each conversation and set of variables. None where it raises or drops text."""
    source = CLOCK.sub('"1 May 2025"', template.read_text())
    markers = sorted(set(MARKER.findall(source)))
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(resources / "tokenizers/llama3/tokenizer.json", folder)
        tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(
            folder, bos_token="<|begin_of_text|>", eos_token="<|end_of_text|>")
    tokenizer.add_tokens(markers, special_tokens=True)
    hashes = []
    for line in (resources / "templates/conversations.jsonl").read_text().splitlines():
        messages = messages_of(json.loads(line))
        for variables in VARIABLES:
            try:
                ids = tokenizer.apply_chat_template(
                    messages, chat_template=source, add_generation_prompt=True,
                    **{"enable_thinking": False, **variables})["input_ids"]
            except Exception:
                hashes.append(None)
                continue
            text = tokenizer.decode(ids)
            whole = all(word in text for each in messages for word in each["content"].split()[-1:])
            hashes.append(hashlib.sha256(str(ids).encode()).hexdigest()[:12] if whole else None)
    added = {marker: tokenizer.convert_tokens_to_ids(marker) for marker in markers}
    return {"name": template.name, "added_tokens": added, "hashes": hashes}


def main(resources, templates=None, out=None):
    transformers.logging.set_verbosity_error()
    write_lines(resources / "templates/snippets.jsonl", snippets(resources / "templates"))
    if templates and templates.is_dir():
        write_lines(out or resources / "templates/prompts.jsonl",
                    (prompts(resources, each) for each in sorted(templates.glob("*.jinja"))))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
