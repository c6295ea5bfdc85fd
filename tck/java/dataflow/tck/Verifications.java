package dataflow.tck;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import org.reactivestreams.Processor;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.tck.IdentityProcessorVerification;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.SubscriberBlackboxVerification;
import org.reactivestreams.tck.TestEnvironment;

/** The TCK's suites, each with what it is to test. */
public final class Verifications {
  /** For a signal that has to come. Only a failure waits this long. */
  private static final long SIGNAL_MILLIS = 30_000;

  /** For a signal that must not come. Load cannot make that fail. */
  private static final long SILENCE_MILLIS = 200;

  /**
   * For an expected error, and for a cancelled subscriber to be let go. The TCK sleeps for all of
   * this and then looks once, so it has to be enough on a loaded machine.
   */
  private static final long SLEEP_MILLIS = 5_000;

  private Verifications() {}

  private static TestEnvironment environment() {
    return new TestEnvironment(SIGNAL_MILLIS, SILENCE_MILLIS, SLEEP_MILLIS);
  }

  /** The verification called {@code name}: a subscriber, a processor or a publisher's shape. */
  static Object named(String name) {
    return switch (name) {
      case "subscriber" -> new OfSubscriber();
      case "processor" -> new OfProcessor();
      default -> new OfPublisher(name);
    };
  }

  public static final class OfPublisher extends PublisherVerification<Integer> {
    private final String shape;

    OfPublisher(String shape) {
      super(environment(), SLEEP_MILLIS);
      this.shape = shape;
    }

    @Override
    public Publisher<Integer> createPublisher(long elements) {
      return new RustPublisher(shape, Math.toIntExact(elements));
    }

    @Override
    public Publisher<Integer> createFailedPublisher() {
      return new RustPublisher(shape, Native.FAILED);
    }
  }

  public static final class OfSubscriber extends SubscriberBlackboxVerification<Integer> {
    OfSubscriber() {
      super(environment());
    }

    @Override
    public Subscriber<Integer> createSubscriber() {
      return new RustSubscriber(Native.newSubscriber(TestEnvironment.TEST_BUFFER_SIZE));
    }

    @Override
    public Integer createElement(int element) {
      return element;
    }
  }

  public static final class OfProcessor extends IdentityProcessorVerification<Integer> {
    OfProcessor() {
      super(environment(), SLEEP_MILLIS);
    }

    @Override
    public Processor<Integer, Integer> createIdentityProcessor(int buffer) {
      return new RustProcessor(buffer);
    }

    @Override
    public Publisher<Integer> createFailedPublisher() {
      var processor = createIdentityProcessor(1);
      new RustPublisher("fused", Native.FAILED).subscribe(processor);
      return processor;
    }

    @Override
    public long maxSupportedSubscribers() {
      return 3;
    }

    /** Its branches are coupled. */
    @Override
    public boolean doesCoordinatedEmission() {
      return true;
    }

    @Override
    public ExecutorService publisherExecutorService() {
      return ForkJoinPool.commonPool();
    }

    @Override
    public Integer createElement(int element) {
      return element;
    }
  }
}
