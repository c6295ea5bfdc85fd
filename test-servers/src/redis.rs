use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{Process, eventually, free_port};

/// A `redis-server`.
#[derive(Debug)]
pub struct Redis {
    process: Process,
    command: Command,
    port: u16,
    _folder: TempDir,
}

impl Redis {
    /// Starts one that keeps nothing on disk, unless `settings` such as `["--appendonly", "yes"]`
    /// say otherwise.
    pub fn start(settings: &[&str]) -> Self {
        let (port, folder) = (free_port(), TempDir::new().expect("a folder can be made"));
        let mut command = Command::new("redis-server");
        command
            .args(["--bind", "127.0.0.1", "--save", "", "--port"])
            .arg(port.to_string())
            .args(settings)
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

    /// Its `redis://` address.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// A blocking connection.
    pub fn connect(&self) -> redis::Connection {
        self.try_connect().expect("Redis answers")
    }

    /// Ends it as `kill -9` does.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Kills it, and starts it again on the same port and files.
    pub fn restart(&mut self) {
        self.kill();
        self.process = Process::start(&mut self.command);
        self.wait_until_ready();
    }

    fn try_connect(&self) -> redis::RedisResult<redis::Connection> {
        let mut connection = redis::Client::open(self.url())?.get_connection()?;
        // Unlike a connection, this fails while the data is being loaded.
        redis::cmd("DBSIZE").exec(&mut connection)?;
        Ok(connection)
    }

    fn wait_until_ready(&mut self) {
        eventually("Redis answers", || {
            assert_eq!(self.process.status(), None, "redis-server has ended");
            self.try_connect().ok()
        });
    }
}
