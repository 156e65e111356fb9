# start_postgresql
# Starts an empty server that ends with this shell, and sets DATABASE_URL to its JDBC URL.
start_postgresql() {
  need_postgresql
  local folder port
  folder=$(mktemp -d)
  port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
  # Job control keeps the shell from making a background command ignore SIGINT.
  set -m
  "$ROOT/scripts/lib/run-postgresql" "$folder" "$port" >"$WORK/postgresql.log" 2>&1 </dev/null &
  set +m
  # shellcheck disable=SC2064
  trap "kill -INT $! && wait $!; rm -rf '$folder'" EXIT
  until grep -q 'ready to accept connections' "$WORK/postgresql.log"; do
    kill -0 $! 2>/dev/null || fail "PostgreSQL did not start: $(cat "$WORK/postgresql.log")"
    sleep 0.1
  done
  DATABASE_URL="jdbc:postgresql://127.0.0.1:$port/postgres?user=modelberth"
}
