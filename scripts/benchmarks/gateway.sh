# `serve` beside LiteLLM's proxy, each in front of nginx with a fixed completion.
need_nginx
need wrk wrk wrk wrk
need_chat_model
need_python litellm 'litellm[proxy]==1.108.22'
rm -rf "$WORK/home"
"$PYTHON" "$ROOT/scripts/benchmarks/gateway.py" "$WORK" "$TOOLS/models/$CHAT_MODEL" "$JAVA" "$JAR"
