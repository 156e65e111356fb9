# A first and a second submit of the real model from the Hub, as whole processes.
need_llama
rm -rf "$WORK/home"
python3 "$ROOT/scripts/benchmarks/submit.py" "$ROOT/scripts/modelberth" "$CHAT_MODEL" "$WORK/home"
