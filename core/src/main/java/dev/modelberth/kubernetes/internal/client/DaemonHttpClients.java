package dev.modelberth.kubernetes.internal.client;

import dev.modelberth.internal.base.Threads;
import io.fabric8.kubernetes.client.okhttp.OkHttpClientFactory;
import java.util.concurrent.Executors;
import okhttp3.Dispatcher;

/** OkHttp on daemon threads, so that the read of a silent log can't keep its host alive. */
public final class DaemonHttpClients extends OkHttpClientFactory {
  @Override
  protected Dispatcher initDispatcher() {
    Dispatcher dispatcher =
        new Dispatcher(Executors.newCachedThreadPool(work -> Threads.daemon("cluster", work)));
    dispatcher.setMaxRequests(Integer.MAX_VALUE);
    dispatcher.setMaxRequestsPerHost(Integer.MAX_VALUE);
    return dispatcher;
  }
}
