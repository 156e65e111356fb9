# By simulation: how often a promotion rolls back an equal candidate, and how soon a worse one.
"$JAVA" -cp "$BENCHMARKS" dev.modelberth.examples.bench.PromotionSimulation
