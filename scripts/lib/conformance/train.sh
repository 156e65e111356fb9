# Trains the adapter for SmolLM2 that the tests deploy. Run the transformers part after it.
chats=$ROOT/../shared/conversations/synthetic-persona-chat.csv.gz
if [ -f "$chats" ]; then
  need_peers
  "$PYTHON" "$checks/train.py" "$TOOLS/models" "$CHAT_MODEL" "$chats" "$golden/smollm2-lora"
else
  say "Skipped: there is no $chats."
fi
