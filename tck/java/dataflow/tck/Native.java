package dataflow.tck;

import org.reactivestreams.Subscription;

/** The functions of {@code exports.rs}. A {@code long} other than {@code n} is a handle. */
final class Native {
  static {
    System.loadLibrary("dataflow_tck");
  }

  /** In place of a number of elements, for a publisher whose source has failed. */
  static final int FAILED = -1;

  private Native() {}

  static native void subscribe(String shape, int elements, Downstream to);

  static native void request(long subscription, long n);

  static native void cancel(long subscription);

  static native long newSubscriber(int window);

  static native long newProcessor(int buffer);

  static native void subscribeToProcessor(long processor, Downstream to);

  static native void onSubscribe(long receiver, Subscription subscription);

  static native void onNext(long receiver, int item);

  static native void onError(long receiver, Throwable thrown);

  static native void onComplete(long receiver);
}
