package dev.modelberth.testing;

import static java.util.Objects.requireNonNull;

import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageBuilder;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Stops a stage at a crash point, and lets it record nothing from then on. */
final class Tripwire {
  private final @Nullable CrashPoint point;
  private final AtomicInteger passed = new AtomicInteger();
  private final CountDownLatch hostClosed = new CountDownLatch(1);
  private volatile boolean tripped;

  /** With no point, it never trips. */
  Tripwire(@Nullable CrashPoint point) {
    this.point = point;
  }

  boolean isTripped() {
    return tripped;
  }

  /** Lets go of the stage's own threads, which the host does not interrupt. */
  void hostClosed() {
    hostClosed.countDown();
  }

  /** At the point, or past it, waits for the host to close and then unwinds the caller. */
  void pass(CrashPoint.Step step) {
    if (point != null && point.step() == step && passed.incrementAndGet() == point.count()) {
      tripped = true;
    }
    stopIfTripped();
  }

  private void stopIfTripped() {
    if (tripped) {
      try {
        hostClosed.await();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      // An Error, since a stage may well catch exceptions and carry on.
      throw new VirtualMachineError("The test crashed the host at: " + point) {};
    }
  }

  /** The same stage, watched. */
  <O> Stage<O> around(Stage<O> stage) {
    StageBuilder<O> watched =
        Stage.named(stage.name())
            .needs(stage.needs().toArray(StageKey<?>[]::new))
            .produces(stage.produces())
            .plan(stage::plan)
            .validIf(stage::isValid)
            .options(unused -> stage.options())
            .settings(stage.settings());
    stage.reclaimers().forEach(watched::reclaimer);
    return watched.run(
        context -> {
          O result = stage.run(around(context));
          pass(CrashPoint.Step.BEFORE_RESULT);
          return result;
        });
  }

  private StageContext around(StageContext context) {
    return (StageContext)
        Proxy.newProxyInstance(
            StageContext.class.getClassLoader(),
            new Class<?>[] {StageContext.class},
            (proxy, method, arguments) -> {
              stopIfTripped();
              boolean checkpoint = method.getName().equals("checkpoint");
              if (checkpoint) {
                pass(CrashPoint.Step.BEFORE_CHECKPOINT);
              }
              try {
                Object result = method.invoke(context, arguments);
                if (checkpoint || method.getName().equals("own")) {
                  pass(checkpoint ? CrashPoint.Step.AFTER_CHECKPOINT : CrashPoint.Step.AFTER_OWN);
                }
                return result;
              } catch (InvocationTargetException e) {
                throw requireNonNull(e.getCause());
              }
            });
  }
}
