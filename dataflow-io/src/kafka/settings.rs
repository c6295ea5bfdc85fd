use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::KafkaError as ClientError;

use super::KafkaError;

/// A cluster, and how to talk to it. It connects to nothing until a stream runs.
///
/// `Debug` shows the names of its settings and none of their values.
///
/// ```
/// # use dataflow_io::kafka::Kafka;
/// let kafka = Kafka::new("one:9093,two:9093")
///     .set("security.protocol", "sasl_ssl")
///     .set("sasl.mechanism", "SCRAM-SHA-512")
///     .set("sasl.username", "pricer")
///     .set("sasl.password", "hunter2");
/// assert!(!format!("{kafka:?}").contains("hunter2"));
/// ```
#[derive(Clone)]
pub struct Kafka {
    pub(super) brokers: String,
    pub(super) timeout: Duration,
    settings: BTreeMap<String, String>,
}

/// What a source or a sink has to say about one of librdkafka's settings.
pub(super) struct Rule {
    /// Its name, and then its aliases.
    names: &'static [&'static str],
    /// What it is unless the user says otherwise.
    value: Option<&'static str>,
    /// The only values that the user may give, and why.
    limit: Option<(&'static [&'static str], &'static str)>,
}

impl Rule {
    /// The user may change it.
    pub(super) const fn preferring(names: &'static [&'static str], value: &'static str) -> Self {
        let (value, limit) = (Some(value), None);
        Self {
            names,
            value,
            limit,
        }
    }

    /// It is one of `values`, and by default the first.
    pub(super) const fn one_of(
        names: &'static [&'static str],
        values: &'static [&'static str],
        why: &'static str,
    ) -> Self {
        let (value, limit) = (values.first().copied(), Some((values, why)));
        Self {
            names,
            value,
            limit,
        }
    }

    /// It is not the user's to set.
    pub(super) const fn reserved(names: &'static [&'static str], why: &'static str) -> Self {
        Self::one_of(names, &[], why)
    }

    /// librdkafka takes a topic's settings with a prefix too.
    fn covers(&self, name: &str) -> bool {
        let bare = name.strip_prefix("topic.").unwrap_or(name);
        self.names.contains(&bare)
    }
}

const BROKERS: Rule = Rule::reserved(
    &["bootstrap.servers", "metadata.broker.list"],
    "give the brokers to `Kafka::new`",
);

impl Kafka {
    /// The cluster of `brokers`, a list of `host:port` with commas between.
    pub fn new(brokers: impl Into<String>) -> Self {
        Self {
            brokers: brokers.into(),
            timeout: Duration::from_secs(15),
            settings: BTreeMap::new(),
        }
    }

    /// Passes one of librdkafka's settings on. [`source`](Self::source) and [`sink`](Self::sink)
    /// refuse one that is unknown, or that would break their guarantee.
    #[must_use]
    pub fn set(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.insert(name.into(), value.into());
        self
    }

    /// How long to wait for the brokers at the start and at a drain: 15 s by default, and at most
    /// a day.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.min(Duration::from_secs(24 * 60 * 60));
        self
    }

    /// The settings of a client that keeps `rules`.
    pub(super) fn config(&self, rules: &[Rule]) -> Result<ClientConfig, KafkaError> {
        if self.brokers.trim().is_empty() {
            return Err(refusal(BROKERS.names[0], "there must be a broker"));
        }
        let mut config: ClientConfig = self.settings.clone().into_iter().collect();
        for rule in rules.iter().chain([&BROKERS]) {
            let given = || self.settings.iter().filter(|(name, _)| rule.covers(name));
            if let Some((values, why)) = rule.limit
                && let Some((name, _)) = given().find(|(_, value)| !is_among(value, values))
            {
                return Err(refusal(name, why));
            }
            if let (Some(value), None) = (rule.value, given().next()) {
                config.set(rule.names[0], value);
            }
        }
        for (name, value) in &self.settings {
            check_setting(name, value)?;
        }
        config.set(BROKERS.names[0], &self.brokers);
        // `tracing` does the filtering.
        config.set_log_level(RDKafkaLogLevel::Debug);
        Ok(config)
    }
}

fn is_among(value: &str, values: &[&str]) -> bool {
    values.iter().any(|one| one.eq_ignore_ascii_case(value))
}

/// The client's own error would show the value, which may be a secret under a misspelt name.
fn check_setting(name: &str, value: &str) -> Result<(), KafkaError> {
    match ClientConfig::new().set(name, value).create_native_config() {
        Ok(_) => Ok(()),
        Err(ClientError::ClientConfig(_, why, ..)) => Err(refusal(name, &why)),
        Err(_) => Err(refusal(name, "it holds a zero byte")),
    }
}

pub(super) fn refusal(name: &str, why: &str) -> KafkaError {
    let (name, why) = (name.to_owned(), why.to_owned());
    KafkaError::Setting { name, why }
}

/// Holds to Kafka's rule, which also keeps librdkafka from taking a name for a pattern.
pub(super) fn topic_name(name: &str) -> Result<Arc<str>, KafkaError> {
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    match (1..=249).contains(&name.len()) && name.bytes().all(is_legal) {
        true => Ok(name.into()),
        false => Err(KafkaError::TopicName(name.to_owned())),
    }
}

impl fmt::Debug for Kafka {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kafka")
            .field("brokers", &self.brokers)
            .field("timeout", &self.timeout)
            .field("settings", &self.settings.keys())
            .finish()
    }
}
