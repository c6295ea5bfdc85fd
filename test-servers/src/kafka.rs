use std::net::{Ipv4Addr, TcpStream};
use std::process::{Command, Stdio};

use rdkafka::mocking::MockCluster;
use rdkafka::producer::DefaultProducerContext;
use tempfile::TempDir;

use crate::{Process, eventually, free_port};

/// librdkafka's own cluster, which speaks the real protocol on loopback from inside this process.
pub type MockKafka = MockCluster<'static, DefaultProducerContext>;

/// A Tansu broker, which keeps its topics in SQLite.
#[derive(Debug)]
pub struct Tansu {
    process: Process,
    command: Command,
    port: u16,
    _folder: TempDir,
}

impl Tansu {
    /// Starts one with no topics.
    pub fn start() -> Self {
        let (port, folder) = (free_port(), TempDir::new().expect("a folder can be made"));
        let url = format!("tcp://127.0.0.1:{port}");
        let mut command = Command::new("tansu");
        command
            .args(["broker", "--listener-url", &url])
            .args(["--advertised-listener-url", &url])
            .args(["--storage-engine", "sqlite://tansu.db"])
            .current_dir(&folder)
            .stdout(Stdio::null());
        let mut server = Self {
            process: Process::start(&mut command),
            command,
            port,
            _folder: folder,
        };
        server.wait_until_ready();
        server
    }

    /// Its address, for `bootstrap.servers`.
    pub fn brokers(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Makes a topic.
    pub fn create_topic(&self, name: &str, partitions: usize) {
        let made = Command::new("tansu")
            .args(["topic", "create", "--broker"])
            .arg(format!("tcp://{}", self.brokers()))
            .args(["--partitions", &partitions.to_string(), name])
            .output()
            .expect("tansu runs");
        assert!(made.status.success(), "{made:?}");
    }

    /// Kills it, and starts it again on the same port and files.
    pub fn restart(&mut self) {
        self.process.kill();
        self.process = Process::start(&mut self.command);
        self.wait_until_ready();
    }

    fn wait_until_ready(&mut self) {
        eventually("Tansu listens", || {
            assert_eq!(self.process.status(), None, "tansu has ended");
            TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).ok()
        });
    }
}
