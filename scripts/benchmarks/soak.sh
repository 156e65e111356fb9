# 1,000 submissions on three hosts and a real PostgreSQL, with a host killed every few seconds.
source "$ROOT/scripts/lib/postgresql.sh"
start_postgresql
rm -rf "$WORK/things"
mkdir "$WORK/things"
"$JAVA" -cp "$BENCHMARKS" dev.modelberth.examples.bench.Soak "$DATABASE_URL" "$WORK/things"
