# Formatting a chat to 1,024 tokens, against transformers' apply_chat_template and a cut.
need_peers
need_chat_model
model=$TOOLS/models/$CHAT_MODEL
peer=$ROOT/scripts/benchmarks/format.py

[ "$WORK/messages.txt" -nt "$peer" ] || "$PYTHON" "$peer" write "$model" "$WORK"
"$JAVA" -cp "$BENCHMARKS" dev.modelberth.examples.bench.FormatBenchmark "$model" "$WORK"
"$PYTHON" "$peer" compare "$model" "$WORK"
