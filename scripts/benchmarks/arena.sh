# Seeded simulations of the intervals, the stopping rule and the pairing. Nothing here is timed.
"$JAVA" -cp "$JAR" dev.modelberth.examples.bench.ArenaSimulation
