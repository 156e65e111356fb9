# Whether a host's memory stays flat over 150 releases and teardowns of a model with a real tokenizer.
need_chat_model
rm -rf "$WORK/home"
"$JAVA" -Xms256m -Xmx256m -XX:+AlwaysPreTouch -cp "$BENCHMARKS" \
  dev.modelberth.examples.bench.MemoryBenchmark "$TOOLS/models/$CHAT_MODEL" "$WORK/home"
