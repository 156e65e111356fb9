"""Conversations from Google's Synthetic-Persona-Chat, in the form of a conversation file."""

import csv
import gzip
import json
import re


def read(root):
    """The chats that keep to the format, each ending on the user's turn. None if they are absent."""
    path = root.parent / "shared/conversations/synthetic-persona-chat.csv.gz"
    if not path.exists():
        return None
    with gzip.open(path, "rt") as rows:
        parsed = [conversation(*row) for row in list(csv.reader(rows))[1:]]
    return [it for it in parsed if it]


def conversation(_, persona, text):
    turns = [re.fullmatch(r"User ([12]): (.+)", line) for line in text.splitlines() if line]
    if not all(turns) or any(int(it[1]) != i % 2 + 1 for i, it in enumerate(turns)):
        return None
    history = [{"sender": "Bot" if it[1] == "2" else "User", "message": it[2]} for it in turns]
    return {
        "bot_name": "Bot",
        "user_name": "User",
        "memory": " ".join(persona.splitlines()),
        "prompt": "",
        "chat_history": history[: len(history) - 1 + len(history) % 2],
    }


def write(conversations, path):
    path.write_text("".join(json.dumps(it) + "\n" for it in conversations))
    return path


def formatted(conversations, tokenizer):
    """Each as the model's own template has it, which is what `--formatter model` gives."""
    for it in conversations:
        messages = [{"role": "system", "content": it["memory"]}]
        for turn in it["chat_history"]:
            role = "assistant" if turn["sender"] == it["bot_name"] else "user"
            messages.append({"role": role, "content": turn["message"]})
        yield tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
