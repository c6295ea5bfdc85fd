//! One connection, from its first byte to its last.

use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use humantime::format_duration;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{self, AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;

use super::Limits;
use super::server::Shutdown;

/// For a request's head, and for what waits to be written.
const BUFFER_BYTES: usize = 64 << 10;
const LINGER: Duration = Duration::from_secs(1);

/// Ends early if the connection becomes a WebSocket, which has bounds of its own.
pub async fn serve(socket: TcpStream, routes: Router, limits: Limits, mut shutdown: Shutdown) {
    let mut socket = TimeoutWriter::new(socket);
    socket.set_timeout(Some(limits.stall_timeout));
    let socket = TokioIo::new(Box::pin(socket));
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.request_timeout)
        .max_buf_size(BUFFER_BYTES)
        .max_header_size(BUFFER_BYTES)
        .half_close(true)
        .serve_connection(socket, TowerToHyperService::new(routes))
        .with_upgrades();
    let outcome = tokio::select! {
        outcome = &mut connection => outcome,
        () = shutdown.begun() => {
            std::pin::Pin::new(&mut connection).graceful_shutdown();
            (&mut connection).await
        }
    };
    drop(shutdown);
    let Some(rest) = connection.into_parts() else {
        return;
    };
    // A connection that is merely idle has asked for nothing, and gets no answer.
    let is_late = outcome.is_err_and(|error| error.is_timeout()) && !rest.read_buf.is_empty();
    let answer = is_late.then(|| {
        let limit = format_duration(limits.request_timeout);
        let why = format!("the request's head took over {limit} (--request-timeout)\n");
        response(StatusCode::REQUEST_TIMEOUT, &why)
    });
    hang_up(rest.io.into_inner(), &answer.unwrap_or_default()).await;
}

/// Answers a connection that there is no place for.
pub async fn turn_away(socket: TcpStream, limits: Limits) {
    let limit = limits.max_connections;
    let why = format!("there are {limit} connections already (--max-connections)\n");
    hang_up(socket, &response(StatusCode::SERVICE_UNAVAILABLE, &why)).await;
}

fn response(status: StatusCode, text: &str) -> String {
    let length = text.len();
    format!(
        "HTTP/1.1 {status}\r\nconnection: close\r\nretry-after: 1\r\n\
         content-type: text/plain\r\ncontent-length: {length}\r\n\r\n{text}"
    )
}

/// Closing with input unread resets the connection, and the client would lose its answer.
async fn hang_up(mut socket: impl AsyncRead + AsyncWrite + Unpin, last_words: &str) {
    let close = async {
        socket.write_all(last_words.as_bytes()).await?;
        socket.shutdown().await?;
        io::copy(&mut socket, &mut io::sink()).await
    };
    let _ = timeout(LINGER, close).await;
}
