# A CSV file to ratings, whole process, beside pandas with evalica.
need_peers
"$PYTHON" "$ROOT/scripts/benchmarks/rank.py" "$WORK/votes.csv" "$JAVA" -jar "$JAR"
