package dev.modelberth.deploy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;

/** What {@link LlamaCpp.Builder} collected. */
record LlamaOptions(
    Path executable,
    OptionalInt slots,
    OptionalInt threads,
    List<String> arguments,
    Duration startTimeout,
    boolean detached,
    String machine) {}
