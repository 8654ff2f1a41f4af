//! The three routes, for any HTTP server.

use super::json;
use super::survey::Survey;
use crate::types::SharingError;

/// An HTTP response.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// The status code. With 405, send `Allow: GET, HEAD`.
    pub status: u16,
    /// The `Content-Type`.
    pub content_type: &'static str,
    /// The body, which a server leaves out for `HEAD`.
    pub body: String,
}

fn json(status: u16, body: String) -> Page {
    Page { status, content_type: "application/json", body: body + "\n" }
}

fn refusal(status: u16, cause: &str) -> Page {
    json(status, json::error(cause))
}

fn entry(survey: &Survey, query: &str) -> Page {
    let value = |key| query.split('&').find_map(|pair| pair.strip_prefix(key));
    let Some(id) =
        value("id=").filter(|id| !id.is_empty() && id.bytes().all(|it| it.is_ascii_digit()))
    else {
        return refusal(400, "give a pool's id as a whole number: ?id=N");
    };
    let find = |id| match value("uid=") {
        Some(uid) => survey.find_of_user(id, uid.parse().ok()?),
        None => survey.find(id),
    };
    match id.parse().ok().and_then(find) {
        Some(pool) => json(200, pool.json()),
        None => refusal(404, "no pool has this id"),
    }
}

/// Answers a request for `/metrics`, `/__ox_shared/summary` or `/__ox_shared/entry?id=N`. For any
/// other `target` it gives `None`, and takes no survey.
pub fn page(
    method: &str,
    target: &str,
    survey: impl FnOnce() -> Result<Survey, SharingError>,
) -> Option<Page> {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let render: fn(&Survey, &str) -> Page = match path {
        "/metrics" => |survey, _| Page {
            status: 200,
            content_type: "text/plain; version=0.0.4; charset=utf-8",
            body: survey.metrics(),
        },
        "/__ox_shared/summary" => |survey, _| json(200, survey.summary()),
        "/__ox_shared/entry" => entry,
        _ => return None,
    };
    if !matches!(method, "GET" | "HEAD") {
        return Some(refusal(405, "the routes are read-only: use GET or HEAD"));
    }
    Some(survey().map_or_else(|cause| refusal(500, &cause.0), |survey| render(&survey, query)))
}
