# What a chat adds to a reply with 64 callers, beside a bare call to the same stand-in server.
need_chat_model
"$JAVA" -cp "$BENCHMARKS" dev.modelberth.examples.bench.ChatBench "$TOOLS/models/$CHAT_MODEL" 1000 100 0
