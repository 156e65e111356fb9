# The load generator beside aiperf and guidellm: its ceiling against nginx, and its error in time to
# first token against a server with scripted delays.
need_nginx
need_chat_model # The peers need a tokenizer for their prompts.
need_python aiperf aiperf==0.13.0
need_python guidellm guidellm==0.8.1
"$PYTHON" "$ROOT/scripts/benchmarks/stress.py" "$WORK" "$TOOLS" "$TOOLS/models/$CHAT_MODEL" "$JAVA" "$JAR"
