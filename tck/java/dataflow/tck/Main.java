package dataflow.tck;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.testng.ITestNGListener;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;
import org.testng.annotations.Factory;
import org.testng.annotations.Parameters;
import org.testng.xml.XmlClass;
import org.testng.xml.XmlSuite;
import org.testng.xml.XmlTest;

/** Runs the verifications that are named, or else all, and holds each to its counts. */
public final class Main {
  /** A failed optional test shows as a skip, so both numbers are pinned. */
  private record Pin(String name, int passed, int skipped) {}

  private static final List<Pin> PINS =
      List.of(
          new Pin("fused", 31, 7),
          new Pin("edge", 31, 7),
          new Pin("latest_by", 31, 7),
          new Pin("merge", 31, 7),
          new Pin("fan_in", 31, 7),
          new Pin("fan_out", 31, 7),
          new Pin("bridge", 31, 7),
          new Pin("subscriber", 11, 15),
          new Pin("processor", 48, 20));

  /** How TestNG gets a verification. */
  public static final class Source {
    @Factory
    @Parameters("name")
    public Object[] create(String name) {
      return new Object[] {Verifications.named(name)};
    }
  }

  private record Report(Pin pin, TestListenerAdapter results) {
    /** Prints the counts and whatever went wrong, and says whether all is well. */
    boolean print() {
      int passed = results.getPassedTests().size();
      int skipped = results.getSkippedTests().size();
      int failed = results.getFailedTests().size() + results.getConfigurationFailures().size();
      System.out.printf("%-10s %2d passed, %2d skipped, %d failed%n", pin.name, passed, skipped, failed);
      results.getConfigurationFailures().forEach(Report::explain);
      results.getFailedTests().forEach(Report::explain);
      // The TCK has no body for these, and skips them whatever it tests.
      results.getSkippedTests().stream()
          .filter(test -> !test.getName().startsWith("untested_"))
          .forEach(Report::explain);
      boolean isAsPinned = passed == pin.passed && skipped == pin.skipped && failed == 0;
      if (!isAsPinned) {
        System.out.printf("  expected %d passed, %d skipped, 0 failed%n", pin.passed, pin.skipped);
      }
      return isAsPinned;
    }

    private static void explain(ITestResult test) {
      System.out.printf("  %s: %s%n", test.getName(), test.getThrowable());
    }
  }

  private Main() {}

  private static Report verify(Pin pin) {
    var results = new TestListenerAdapter();
    var suite = new XmlSuite();
    var test = new XmlTest(suite);
    test.setName(pin.name);
    test.setParameters(Map.of("name", pin.name));
    test.setXmlClasses(List.of(new XmlClass(Source.class)));
    var testng = new TestNG(false);
    testng.setXmlSuites(List.of(suite));
    testng.setVerbose(0);
    testng.addListener((ITestNGListener) results);
    testng.run();
    return new Report(pin, results);
  }

  public static void main(String[] arguments) {
    var names = List.of(arguments);
    var known = PINS.stream().map(Pin::name).toList();
    if (!known.containsAll(names)) {
      System.err.println("The verifications are: " + String.join(", ", known));
      System.exit(2);
    }
    // The test of rule 3.13 collects once and waits only 100 ms for the result to be queued.
    Executors.newSingleThreadScheduledExecutor()
        .scheduleWithFixedDelay(System::gc, 1, 1, TimeUnit.SECONDS);
    // They spend their time asleep, so they run side by side.
    var threads = Executors.newCachedThreadPool();
    var reports =
        PINS.stream()
            .filter(pin -> names.isEmpty() || names.contains(pin.name))
            .map(pin -> CompletableFuture.supplyAsync(() -> verify(pin), threads))
            .toList();
    int status = 1;
    try {
      status = reports.stream().filter(report -> !report.join().print()).toList().isEmpty() ? 0 : 1;
    } catch (RuntimeException error) {
      error.printStackTrace();
    }
    System.exit(status);
  }
}
