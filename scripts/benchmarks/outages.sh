# Two hosts release, redeploy and chat for 90 s, while what they depend on is taken away at random.
source "$ROOT/scripts/lib/postgresql.sh"
start_postgresql
rm -rf "$WORK/world"
mkdir "$WORK/world"
"$JAVA" -cp "$BENCHMARKS" dev.modelberth.examples.bench.OutageSoak "$DATABASE_URL" "$WORK/world"
