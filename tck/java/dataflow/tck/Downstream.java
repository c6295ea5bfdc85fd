package dataflow.tck;

import java.util.Objects;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** A subscriber of the TCK's, as Rust calls it. */
record Downstream(Subscriber<? super Integer> subscriber) {
  Downstream {
    Objects.requireNonNull(subscriber);
  }

  private record RustSubscription(long handle) implements Subscription {
    @Override
    public void request(long n) {
      Native.request(handle, n);
    }

    @Override
    public void cancel() {
      Native.cancel(handle);
    }
  }

  void onSubscribe(long subscription) {
    subscriber.onSubscribe(new RustSubscription(subscription));
  }

  void onNext(int item) {
    subscriber.onNext(item);
  }

  void onError(Throwable thrown) {
    subscriber.onError(thrown);
  }

  void onRefused(String message) {
    onError(new IllegalArgumentException(message));
  }

  void onFailed(String message) {
    onError(new RuntimeException(message));
  }

  void onComplete() {
    subscriber.onComplete();
  }
}
