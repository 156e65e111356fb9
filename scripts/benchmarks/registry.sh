# Queries, votes and a refit with 100,000 submissions and 10 million battles, on each database.
# Loading takes some minutes and about 5 GB of disk. STEPS='submit idle' stops before the battles.
source "$ROOT/scripts/lib/postgresql.sh"

measure() {
  local step
  for step in ${STEPS:-submit idle load time}; do
    "$JAVA" -Xmx2g -cp "$BENCHMARKS" dev.modelberth.examples.bench.RegistryBenchmark $step "$@"
  done
}

echo "SQLite"
rm -rf "$WORK/sqlite"
measure "$WORK/sqlite"
rm -rf "$WORK/sqlite"

echo
echo "PostgreSQL"
start_postgresql
measure "$WORK/home" "$DATABASE_URL"
