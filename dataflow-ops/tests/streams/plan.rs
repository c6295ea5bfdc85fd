use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Token, Tokens, idle};
use dataflow_ops::{ErrorKind, Warning, burst};

use crate::{add_probe, live_tasks};

const TEN: Capacity = capacity!(10);
const SECOND: Duration = Duration::from_secs(1);

fn numbers() -> impl Publisher<Item = u64, Receipt = ()> + Send {
    from_iter(0..100)
}

fn two_queues() -> Graph {
    let chain = numbers().edge("small").bounded(capacity!(100), Wait);
    let mut graph = Graph::new();
    graph.sink(
        "db",
        chain
            .edge("large")
            .bounded(capacity!(100_000), Wait)
            .for_each(drop),
    );
    graph
}

#[track_caller]
fn refusal(graph: Graph) -> String {
    let error = graph.run().err().expect("it is refused");
    assert_eq!((error.kind(), live_tasks()), (ErrorKind::Refused, 0));
    error.to_string()
}

#[tokio::test(start_paused = true)]
async fn with_every_edge_full_the_items_alive_stay_within_the_plan() {
    let tokens = Tokens::default();
    let feed = |_| {
        let tokens = tokens.clone();
        from_iter((0..3000).map(move |n| tokens.make(n)))
    };
    let feeds = |name| fan_in((0..3).map(feed)).edge(name);
    let edges = [
        feeds("wait").bounded(TEN, Wait),
        feeds("shed").bounded(TEN, WaitThenShed(SECOND)),
        feeds("drop").bounded(TEN, DropOldest),
        feeds("keys").on_backpressure_latest_by(TEN, Wait, Token::value),
        feeds("latest").on_backpressure_latest(),
        feeds("bytes").weighed(1000, |_| 100).bounded(TEN, Wait),
    ];
    let merged = fan_in(edges).edge("all").bounded(TEN, Wait);
    let [coupled, decoupled] = merged
        .bounded_elastic("call", TEN, TEN, |t| t)
        .fan_out(["c", "d"]);
    let mut graph = Graph::new();
    let sink = add_probe(&mut graph, coupled.coupled(TEN));
    add_probe(&mut graph, decoupled.decoupled().bounded(TEN, DropOldest));
    let bound = graph.plan().holds();
    let running = graph.run().unwrap();

    idle().await;
    for edge in running.snapshot().edges {
        assert_eq!(edge.high_water, edge.capacity, "{edge:?} never filled");
    }
    for _ in 0..300 {
        sink.pull(1).await;
    }
    assert!(
        (200..=bound).contains(&tokens.peak()),
        "{} alive, {bound} planned",
        tokens.peak()
    );
}

#[tokio::test(start_paused = true)]
async fn on_edges_that_wait_the_plan_is_exact() {
    let tokens = Tokens::default();
    let maker = tokens.clone();
    let source = from_iter((0..).map(move |n| maker.make(n)))
        .edge("e")
        .bounded(capacity!(77), Wait);
    let mut graph = Graph::new();
    for branch in source
        .bounded_elastic("call", TEN, TEN, |t| t)
        .fan_out(["a", "b"])
    {
        add_probe(&mut graph, branch.coupled(TEN));
    }
    assert_eq!(graph.plan().holds(), 107);
    let _running = graph.run().unwrap();
    idle().await;
    assert_eq!(tokens.peak(), 107);
}

#[test]
fn a_bound_can_come_from_a_burst() {
    assert_eq!(
        capacity!(burst(80_000, Duration::from_millis(250))).get(),
        20_000
    );
    assert_eq!(burst(3, Duration::from_millis(500)), 2);
    assert!(Capacity::try_from(burst(u64::MAX, Duration::MAX)).is_err());
}

#[test]
fn delay_is_capacity_over_the_slowest_rate_that_holds_it_back() {
    let delay = |graph: Graph| graph.plan().paths()[0].delay();
    assert_eq!(delay(two_queues()), None);
    assert_eq!(
        delay(two_queues().with_service_rate("db", 1000.0)),
        Some(Duration::from_millis(100_100))
    );
    let slower_first = two_queues()
        .with_service_rate("db", 1000.0)
        .with_service_rate("small", 10.0);
    assert_eq!(delay(slower_first), Some(110 * SECOND));

    // A lossy edge holds nothing back, and the inputs of a fan-in share its rate.
    let feed = |name| numbers().edge(name).bounded(TEN, Wait);
    let mut graph = Graph::new()
        .with_service_rate("db", 10.0)
        .with_service_rate("all", 20.0);
    let all = fan_in([feed("a"), feed("b")])
        .edge("all")
        .bounded(TEN, Wait);
    graph.sink(
        "db",
        all.edge("lossy").bounded(TEN, DropOldest).for_each(drop),
    );
    let paths = graph.plan().paths();
    assert_eq!(
        paths.iter().map(|path| path.delay()).collect::<Vec<_>>(),
        [Some(3 * SECOND); 2]
    );
}

#[tokio::test]
async fn a_budget_that_can_be_exceeded_names_the_edges_to_shrink() {
    assert_eq!(
        refusal(two_queues().with_memory_budget(1 << 20)),
        "`graph` was refused: it can take 2.3 MiB, over its memory budget of 1.0 MiB: \
         shrink `large` (2.3 MiB)"
    );
    assert_eq!(
        refusal(
            two_queues()
                .with_latency_budget(SECOND)
                .with_service_rate("db", 1000.0)
        ),
        "`db` was refused: an item can queue for 100.1s on its way there, over the latency budget \
         of 1s: shrink `large` (100.0s)"
    );
    let within = two_queues()
        .with_memory_budget(3 << 20)
        .with_latency_budget(101 * SECOND);
    assert_eq!(
        within
            .with_service_rate("db", 1000.0)
            .run()
            .unwrap()
            .wait()
            .await,
        Ok(())
    );
}

#[tokio::test]
async fn a_budget_is_not_met_by_leaving_things_unknown() {
    assert!(refusal(two_queues().with_latency_budget(SECOND)).contains("with_service_rate"));
    assert!(refusal(two_queues().with_service_rate("bd", 1.0)).starts_with("`bd`"));
    assert!(refusal(two_queues().with_service_rate("db", f64::NAN)).contains("above zero"));

    let texts = |weigh: bool| {
        let edge = numbers().map(|n| n.to_string()).edge("texts");
        let edge = if weigh {
            edge.weighed(4096, String::len).bounded(TEN, Wait)
        } else {
            edge.bounded(TEN, Wait)
        };
        let mut graph = Graph::new().with_memory_budget(1 << 20);
        graph.sink("sink", edge.for_each(drop));
        graph
    };
    assert!(texts(false).plan().to_string().contains("+ heap"));
    assert!(refusal(texts(false)).contains("with_heap_per_item"));
    assert!(refusal(texts(false).with_heap_per_item("texts", 1 << 20)).contains("shrink `texts`"));
    assert!(texts(false).with_heap_per_item("texts", 20).run().is_ok());
    assert!(texts(true).run().is_ok());
}

#[tokio::test]
async fn a_lossless_sink_refuses_a_discarding_policy_on_its_path_only() {
    let graph = |lossless_screen: bool| {
        let [archive, screen] = numbers()
            .filter(|n| n % 2 == 0)
            .fan_out(["archive", "screen"]);
        let screen = screen
            .decoupled()
            .on_backpressure_latest()
            .map(|n| n)
            .for_each(drop);
        let mut graph = Graph::new();
        graph.sink("save", archive.coupled(TEN).for_each(drop).lossless());
        graph.sink(
            "show",
            if lossless_screen {
                screen.lossless()
            } else {
                screen
            },
        );
        graph
    };
    assert_eq!(
        refusal(graph(true)),
        "`show` was refused: it is lossless, but `screen` can discard its items (superseded)"
    );
    assert!(graph(false).run().is_ok());

    let bare = numbers()
        .edge("e")
        .bounded(TEN, DropNewest)
        .for_each(drop)
        .lossless();
    assert_eq!(bare.await.unwrap_err().kind(), ErrorKind::Refused);
    assert!(
        numbers()
            .map(|n| n)
            .skip_panics()
            .for_each(drop)
            .lossless()
            .await
            .is_err()
    );
}

#[test]
fn what_brings_stale_values_back_is_flagged() {
    let latest = || {
        numbers()
            .edge("latest")
            .on_backpressure_latest_by(TEN, Wait, |&n| n)
            .map(|n| n)
    };
    let warnings = |chain: dataflow_ops::Boxed<u64>| {
        let mut graph = Graph::new();
        graph.sink("sink", chain.for_each(drop));
        graph.plan().warnings()
    };
    let call = || latest().bounded_elastic("call", TEN, TEN, |n| n);
    assert_eq!(warnings(call().boxed()), []);
    let conflation = || "latest".into();
    assert_eq!(
        warnings(call().unordered().edge("queue").bounded(TEN, Wait).boxed()),
        [
            Warning::ReorderingBehindConflation {
                stage: "call".into(),
                conflation: conflation()
            },
            Warning::QueueBehindConflation {
                queue: "queue".into(),
                conflation: conflation()
            },
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn a_sub_pipeline_prefixes_its_own_names_and_no_others() {
    fn checked(input: impl Publisher<Item = u64, Receipt = ()> + Send + 'static) -> Edge<u64> {
        input
            .try_map(|n| u8::try_from(n).map(|_| n * 20))
            .named("check")
            .edge("e")
            .bounded(TEN, Wait)
    }
    let chain = numbers()
        .named("in")
        .via("a", checked)
        .via("b", |input| input.via("c", checked));
    let mut graph = Graph::new();
    graph.sink("out", chain.for_each(drop));
    let plan = graph.plan();
    let names: Vec<_> = plan.nodes().iter().map(|node| &*node.name).collect();
    assert_eq!(names, ["in", "a/check", "a/e", "b/c/check", "b/c/e", "out"]);
    let mut running = graph.run().unwrap();
    assert_eq!(running.wait().await.unwrap_err().stage(), "b/c/check");
    assert!(running.snapshot().edge("a/e").is_some());
}

#[tokio::test]
async fn two_edges_cannot_share_a_name() {
    let mut graph = Graph::new();
    graph.sink(
        "sink",
        numbers()
            .edge("e")
            .bounded(TEN, Wait)
            .edge("e")
            .bounded(TEN, Wait)
            .for_each(drop),
    );
    assert!(refusal(graph).contains("give each its own"));
}

fn feeds_graph(sink: &'static str) -> Graph {
    let feeds = (0..40).map(|_| numbers().named("feed").map(|n| n).named("decode"));
    let route = |n: u64| {
        if n > 5 {
            Either::Left(n)
        } else {
            Either::Right(n)
        }
    };
    let (quotes, trades) = fan_in(feeds).split(["latest", "trades"], route);
    let mut graph = Graph::new().with_service_rate("write", 400.0);
    graph.sink(
        sink,
        quotes
            .on_backpressure_latest_by(capacity!(1000), Wait, |&n| n)
            .for_each(drop),
    );
    let saved = trades
        .bounded(TEN, Wait)
        .bounded_elastic("write", capacity!(2), TEN, drop);
    graph.sink("saved", saved.for_each(drop).lossless());
    graph
}

#[test]
fn the_diagram_folds_like_feeds_and_carries_bounds_on_its_edges() {
    let expected = r#"flowchart LR
    n0["feed x40"]
    n1["decode x40"]
    n0 --> n1
    n3(["book"])
    n1 -.->|"latest<br>newest of 1000 keys, wait"| n3
    n5[["write<br>window 10, threads 2"]]
    n1 ==>|"trades<br>40 x 10, wait"| n5
    n6(["saved<br>lossless"])
    n5 --> n6
"#;
    assert_eq!(feeds_graph("book").plan().to_mermaid(), expected);
}

#[test]
fn the_table_gives_bounds_losses_and_delays() {
    let table = feeds_graph("book").plan().to_string();
    let rows: Vec<_> = table
        .lines()
        .map(|row| Vec::from_iter(row.split_whitespace()).join(" "))
        .collect();
    assert!(
        rows[1].starts_with("latest newest of 1000 keys, wait 11240 ")
            && rows[1].ends_with("superseded"),
        "{table}"
    );
    assert!(rows[4].starts_with("worst case 11650 "), "{table}");
    assert_eq!(
        rows[5..],
        [
            "latest -> book: no service rate stated",
            "trades -> write -> saved: queues for at most 1.0s"
        ]
    );
}

#[test]
fn names_stay_text() {
    let plan = feeds_graph("\"]) --> x\n<script>`#9;\u{1b}[2J").plan();
    let escaped = "#34;#93;#41; #45;#45;#62; x#10;#60;script#62;#96;#35;9#59;#27;#91;2J";
    assert!(
        plan.to_mermaid().contains(&format!("n3([\"{escaped}\"])")),
        "{}",
        plan.to_mermaid()
    );
    assert!(!plan.to_string().contains('\u{1b}'));
}

#[test]
fn stages_that_share_a_task_add_their_times() {
    let chain = numbers()
        .edge("e")
        .bounded(capacity!(100), Wait)
        .map(|n| n)
        .named("a");
    let chain = chain
        .bounded_elastic("call", TEN, TEN, |n| n)
        .map(|n| n)
        .named("b");
    let mut graph = Graph::new();
    for name in ["a", "b", "sink", "call"] {
        graph = graph.with_service_rate(name, 1000.0);
    }
    graph.sink("sink", chain.for_each(drop));
    assert_eq!(
        graph.plan().paths()[0].waits[0].1,
        Some(Duration::from_millis(300))
    );
}

#[tokio::test]
async fn what_the_plan_cannot_see_is_not_vouched_for() {
    let mut graph = Graph::new();
    graph.sink("sink", numbers().concat_map(once).for_each(drop).lossless());
    assert!(refusal(graph).contains("`concat_map` runs streams made at run time"));

    let by_text = numbers()
        .edge("e")
        .on_backpressure_latest_by(TEN, Wait, u64::to_string);
    let mut graph = Graph::new().with_memory_budget(1 << 30);
    graph.sink("sink", by_text.for_each(drop));
    assert!(refusal(graph).contains("with_heap_per_item"));
}
