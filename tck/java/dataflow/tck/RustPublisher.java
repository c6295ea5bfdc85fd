package dataflow.tck;

import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;

/** One of {@code shapes.rs}. Subscribing consumes a publisher, so each subscriber gets its own. */
record RustPublisher(String shape, int elements) implements Publisher<Integer> {
  @Override
  public void subscribe(Subscriber<? super Integer> subscriber) {
    Native.subscribe(shape, elements, new Downstream(subscriber));
  }
}
