package dev.modelberth.deploy;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.modelberth.internal.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** The files of one local deployment, in {@code WORK/llama-cpp/OWNER/MACHINE/NAME}. */
final class ServerFolder {
  /** A file lock belongs to the whole process, so its threads must take turns first. */
  private static final ReentrantLock THREADS = new ReentrantLock();

  interface Change<T> {
    T run() throws IOException, InterruptedException;
  }

  private final Path servers;
  private final Path folder;

  ServerFolder(Path workFolder, String owner, String machine, String name) {
    this.servers = servers(workFolder, owner, machine);
    this.folder = servers.resolve(DeploymentRequest.requireName("name", name));
  }

  static List<String> names(Path workFolder, String owner, String machine) {
    Path servers = servers(workFolder, owner, machine);
    try (Stream<Path> children = Files.list(servers)) {
      return children
          .filter(Files::isDirectory)
          .map(child -> String.valueOf(child.getFileName()))
          .sorted()
          .toList();
    } catch (NoSuchFileException nothingDeployedYet) {
      return List.of();
    } catch (IOException e) {
      throw new UncheckedIOException("Could not list " + servers, e);
    }
  }

  boolean exists() {
    return !Files.notExists(folder);
  }

  Path log() {
    return folder.resolve("server.log");
  }

  /** Where the weights are copied to, if their store is not on this machine. */
  Path weights() {
    return folder.resolve("weights");
  }

  Optional<ServerRecord> read() {
    Path file = recordFile();
    try {
      // Only a power cut leaves the file empty, and that ended the server too.
      return Optional.of(Files.readString(file))
          .filter(json -> !json.isEmpty())
          .map(json -> ServerRecord.parse(json, file));
    } catch (NoSuchFileException neverStarted) {
      return Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException("Could not read " + file, e);
    }
  }

  void create() throws IOException {
    Files.createDirectories(folder);
  }

  void write(ServerRecord record) throws IOException {
    Path partial = Files.writeString(folder.resolve("server.json.partial"), record.toJson());
    Files.move(partial, recordFile(), StandardCopyOption.ATOMIC_MOVE);
  }

  void delete() throws IOException {
    if (exists()) {
      Folders.delete(folder);
    }
  }

  /** Runs a change while no other thread or process starts or ends one of the owner's servers. */
  <T> T exclusively(Change<T> change) throws InterruptedException {
    THREADS.lockInterruptibly();
    try (FileChannel lock =
        FileChannel.open(Files.createDirectories(servers).resolve(".lock"), CREATE, WRITE)) {
      lock.lock();
      return change.run();
    } catch (IOException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException("Interrupted in " + folder);
      }
      throw new DeploymentFailedException("Could not manage the server in " + folder + ": " + e, e);
    } finally {
      THREADS.unlock();
    }
  }

  private Path recordFile() {
    return folder.resolve("server.json");
  }

  private static Path servers(Path workFolder, String owner, String machine) {
    return workFolder
        .resolve(LlamaCpp.KIND)
        .resolve(DeploymentRequest.requireName("owner", owner))
        .resolve(machine);
  }
}
