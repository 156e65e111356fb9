# How much of a w4a16 upload is serial, for one file and for several.
need_peers
need_chat_model

# With this vocabulary the embedding is a sixth of the artifact, as each of Mistral Nemo's two is.
VOCABULARY=10240 "$PYTHON" "$ROOT/scripts/benchmarks/nemo_shaped.py" "$TOOLS/models/$CHAT_MODEL" 4 "$WORK/model"
"$JAVA" -cp "$BENCHMARKS" dev.modelberth.examples.bench.CoresBenchmark "$WORK/model" "$WORK"
rm -r "$WORK"
