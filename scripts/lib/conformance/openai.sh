# The OpenAI-compatible endpoint: `serve`, in front of the real llama-server, with four real clients.
need_python openai openai==3.51.0
mvn --batch-mode --quiet --file "$checks/openai/pom.xml" -DoutputDirectory="$work/clients" \
  org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies

modelberth=("$JAVA" -jar "$JAR" --home "$work/home")
"${modelberth[@]}" submit "$TOOLS/models/$CHAT_MODEL" --max-input-tokens 256 --max-output-tokens 24 \
  --requests 2 --keep >/dev/null
release=$("${modelberth[@]}" list | awk 'NR == 2 { print $1 }')
"${modelberth[@]}" route guide "$release"

export MODELBERTH_API_KEY=sesame
coproc server { exec "${modelberth[@]}" serve --port 0; }
# shellcheck disable=SC2154
trap 'kill "$server_PID"; "${modelberth[@]}" route guide --remove; "${modelberth[@]}" teardown "$release"' EXIT
read -r _ url <&"${server[0]}"

"$PYTHON" "$checks/openai/client.py" "$url" "$release"
"$JAVA" -cp "$work/clients/*" "$checks/openai/Clients.java" "$url" "$release"
