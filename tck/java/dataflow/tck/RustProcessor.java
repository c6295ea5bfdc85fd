package dataflow.tck;

import org.reactivestreams.Processor;
import org.reactivestreams.Subscriber;

/** See {@code processor.rs}. */
final class RustProcessor extends RustSubscriber implements Processor<Integer, Integer> {
  RustProcessor(int buffer) {
    super(Native.newProcessor(buffer));
  }

  @Override
  public void subscribe(Subscriber<? super Integer> subscriber) {
    Native.subscribeToProcessor(handle, new Downstream(subscriber));
  }
}
