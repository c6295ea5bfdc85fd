package dataflow.tck;

import java.util.Objects;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** The inlet of {@code as_subscriber}. Rust has no null, so that much is checked here. */
class RustSubscriber implements Subscriber<Integer> {
  final long handle;

  RustSubscriber(long handle) {
    this.handle = handle;
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    Native.onSubscribe(handle, Objects.requireNonNull(subscription));
  }

  @Override
  public void onNext(Integer item) {
    Native.onNext(handle, Objects.requireNonNull(item));
  }

  @Override
  public void onError(Throwable thrown) {
    Native.onError(handle, Objects.requireNonNull(thrown));
  }

  @Override
  public void onComplete() {
    Native.onComplete(handle);
  }
}
