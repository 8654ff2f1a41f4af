//! `serve`: the routes over HTTP/1.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use lanepool::observe;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::failure::Failure;
use crate::source::Source;

/// A connection has one request, whose head must fit in this many bytes. No body is read.
const HEAD: usize = 8192;
/// For the request and its answer together.
const TIME: Duration = Duration::from_secs(5);
/// Further connections wait in the kernel's queue.
const CONNECTIONS: usize = 64;

const ELSEWHERE: &str = "Try /metrics, /__ox_shared/summary or /__ox_shared/entry?id=N\n";

fn answer(request: &Request<Incoming>, source: &Source) -> Response<String> {
    let target = request.uri().path_and_query().map_or("", |target| target.as_str());
    let page = observe::page(request.method().as_str(), target, || source.survey());
    let (status, content_type, body) = match page {
        Some(page) => (page.status, page.content_type, page.body),
        None => (404, "text/plain", ELSEWHERE.into()),
    };
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, content_type)
        .header(ALLOW, "GET, HEAD")
        .header(CACHE_CONTROL, "no-store")
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
        .body(body)
        .expect("the status and the headers are our own")
}

async fn respond(stream: TcpStream, source: &Source) {
    let service =
        service_fn(|request| std::future::ready(Ok::<_, Infallible>(answer(&request, source))));
    let mut http = http1::Builder::new();
    http.keep_alive(false).half_close(true).max_buf_size(HEAD);
    // Whatever goes wrong is the client's, and hyper has told it where it could.
    let _ = timeout(TIME, http.serve_connection(TokioIo::new(stream), service)).await;
}

async fn listen(source: Arc<Source>, address: SocketAddr) -> Result<(), Failure> {
    let refused = |cause| Failure::Other(format!("cannot listen on {address}: {cause}"));
    let listener = TcpListener::bind(address).await.map_err(refused)?;
    crate::print(format!("Serving http://{}/metrics", listener.local_addr().map_err(refused)?))?;
    let room = Arc::new(Semaphore::new(CONNECTIONS));
    while let Ok(turn) = room.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Usually there is no descriptor left, until a connection ends.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let source = source.clone();
        tokio::spawn(async move {
            respond(stream, &source).await;
            drop(turn);
        });
    }
    Ok(())
}

pub fn run(source: Source, address: SocketAddr) -> Result<(), Failure> {
    // A folder that can never be read is better refused now than at each scrape.
    source.survey()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| Failure::Other(format!("cannot start: {cause}")))?;
    runtime.block_on(listen(source.into(), address))
}
