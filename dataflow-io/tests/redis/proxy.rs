//! A way to a test's server on which a reply can be lost.

use std::sync::Arc;

use dataflow_io::redis::Redis;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy};
use tokio::net::{TcpListener, TcpStream};

use crate::support::Server;

type Doom = Arc<Mutex<Option<&'static str>>>;

pub struct Proxy {
    pub redis: Redis,
    doom: Doom,
}

impl Proxy {
    pub async fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let redis = Redis::new(format!("redis://{}", listener.local_addr().unwrap())).unwrap();
        let (doom, target) = (
            Doom::default(),
            server.process.url().replace("redis://", ""),
        );
        let shared = doom.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, target.clone(), shared.clone()));
            }
        });
        Self { redis, doom }
    }

    /// Closes the next connection on which the server sends `text`, in place of passing it on.
    pub fn lose_reply_with(&self, text: &'static str) {
        *self.doom.lock() = Some(text);
    }

    pub fn has_lost_it(&self) -> bool {
        self.doom.lock().is_none()
    }
}

async fn relay(mut client: TcpStream, target: String, doom: Doom) -> std::io::Result<()> {
    let mut server = TcpStream::connect(target).await?;
    let ((mut requests, mut to_client), (mut replies, mut to_server)) =
        (client.split(), server.split());
    let back = async {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let length = replies.read(&mut buffer).await?;
            let text = String::from_utf8_lossy(&buffer[..length]);
            if length == 0
                || doom
                    .lock()
                    .take_if(|doomed| text.contains(*doomed))
                    .is_some()
            {
                return Ok(());
            }
            to_client.write_all(&buffer[..length]).await?;
        }
    };
    tokio::select! {
        ended = back => ended,
        ended = copy(&mut requests, &mut to_server) => ended.map(drop),
    }
}
