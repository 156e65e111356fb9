# Seeded simulations of the intervals, the stopping rule and the pairing. Nothing here is timed.
"$JAVA" -cp "$BENCHMARKS" dev.modelberth.examples.bench.ArenaSimulation
