# Two hosts promote, roll back and redeploy a route 20 times under 32 clients, with kills on the way.
source "$ROOT/scripts/lib/postgresql.sh"
need_llama
start_postgresql
rm -rf "$WORK/world"
mkdir "$WORK/world"
"$JAVA" -cp "$BENCHMARKS" dev.modelberth.examples.bench.RouteSoak "$DATABASE_URL" "$WORK/world" "${ROUNDS:-20}"
