//! The HTTP calls. Those under `/matches` need the key.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, PathRejection};
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;
use subtle::ConstantTimeEq;

use crate::error::OrderError;
use crate::matches::Matches;
use crate::metrics;
use crate::order::{MatchId, Order};

const MAX_ORDER_BYTES: usize = 64 << 10;

type Shared = State<Arc<Matches>>;
type Named = Result<Path<String>, PathRejection>;

struct Refusal(StatusCode, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

impl From<OrderError> for Refusal {
    fn from(error: OrderError) -> Self {
        let status = match error {
            OrderError::Invalid(_) => StatusCode::BAD_REQUEST,
            OrderError::Unavailable(_) | OrderError::Disk(_) => StatusCode::SERVICE_UNAVAILABLE,
            OrderError::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error.to_string())
    }
}

fn unknown() -> Refusal {
    Refusal(StatusCode::NOT_FOUND, "there is no such match on this server".to_owned())
}

/// A disk that fails must not pass for a match that never was.
fn unread(cause: io::Error) -> Refusal {
    if cause.kind() == io::ErrorKind::NotFound {
        return unknown();
    }
    Refusal(StatusCode::INTERNAL_SERVER_ERROR, format!("cannot read the match's file: {cause}"))
}

pub(crate) fn router(matches: Arc<Matches>, key: String) -> Router {
    Router::new()
        .route("/matches", get(list).post(create))
        .route("/matches/{id}", get(describe).delete(stop))
        .route("/matches/{id}/replay", get(replay))
        .route_layer(from_fn_with_state(Arc::from(key), authenticate))
        .route("/healthz", get(health))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, "there is no such call".to_owned()))
        .method_not_allowed_fallback(async || {
            Refusal(StatusCode::METHOD_NOT_ALLOWED, "this path takes another method".to_owned())
        })
        .layer(DefaultBodyLimit::max(MAX_ORDER_BYTES))
        .with_state(matches)
}

async fn authenticate(State(key): State<Arc<str>>, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|it| it.to_str().ok());
    let is_right = given.and_then(|it| it.split_once(' ')).is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer")
            && given.trim().as_bytes().ct_eq(key.as_bytes()).into()
    });
    if is_right {
        return next.run(request).await;
    }
    let why = "send the server's key, as `Authorization: Bearer KEY`".to_owned();
    ([(header::WWW_AUTHENTICATE, "Bearer")], Refusal(StatusCode::UNAUTHORIZED, why)).into_response()
}

/// Keeps a game's `setup` and the disk from holding up the health checks.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Refusal> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}

async fn create(
    State(matches): Shared,
    body: Result<Bytes, BytesRejection>,
) -> Result<Response, Refusal> {
    let body = body.map_err(|why| {
        let limit = MAX_ORDER_BYTES >> 10;
        Refusal(why.status(), format!("send the whole order, of {limit} KiB at most"))
    })?;
    let order = Order::read(&body).map_err(OrderError::Invalid)?;
    let tickets = aside(move || matches.create(order)).await??;
    Ok((StatusCode::CREATED, Json(tickets)).into_response())
}

async fn list(State(matches): Shared) -> Json<Vec<MatchId>> {
    Json(matches.ids())
}

/// An id is parsed before it names a file, so no path of a caller's reaches the disk.
fn id_of(named: Named) -> Result<MatchId, Refusal> {
    named.ok().and_then(|text| text.parse().ok()).ok_or_else(unknown)
}

async fn describe(State(matches): Shared, id: Named) -> Result<Response, Refusal> {
    let id = id_of(id)?;
    if let Some(window) = matches.window(id) {
        let (tick, players) = (window.tick.load(Relaxed), window.players.load(Relaxed));
        let state = if tick == 0 { "waiting" } else { "playing" };
        let status = json!({ "id": id, "state": state, "tick": tick, "players": players });
        return Ok(Json(status).into_response());
    }
    let read = move || match std::fs::read(matches.archive.report(id)) {
        Ok(report) => Ok(([(header::CONTENT_TYPE, "application/json")], report).into_response()),
        // Its process was killed, or it runs on another server that shares the folder.
        Err(cause)
            if cause.kind() == io::ErrorKind::NotFound && matches.archive.replay(id).exists() =>
        {
            Ok(Json(json!({ "id": id, "state": "no_result" })).into_response())
        }
        Err(cause) => Err(unread(cause)),
    };
    aside(read).await?
}

async fn stop(State(matches): Shared, id: Named) -> Result<StatusCode, Refusal> {
    matches.window(id_of(id)?).ok_or_else(unknown)?.must_stop.store(true, Relaxed);
    Ok(StatusCode::ACCEPTED)
}

async fn replay(State(matches): Shared, id: Named) -> Result<Vec<u8>, Refusal> {
    let id = id_of(id)?;
    if matches.window(id).is_some() {
        return Err(Refusal(StatusCode::CONFLICT, "the match has not ended".to_owned()));
    }
    aside(move || std::fs::read(matches.archive.replay(id))).await?.map_err(unread)
}

fn verdict(objection: Option<&'static str>) -> (StatusCode, &'static str) {
    objection.map_or((StatusCode::OK, "ok"), |why| (StatusCode::SERVICE_UNAVAILABLE, why))
}

async fn health(State(matches): Shared) -> impl IntoResponse {
    verdict((!matches.is_healthy()).then_some("a match is stuck"))
}

async fn readiness(State(matches): Shared) -> impl IntoResponse {
    let objection = move || {
        let of_the_disk =
            || (!matches.archive.is_writable()).then_some("this server cannot write to its folder");
        matches.objection().or_else(of_the_disk)
    };
    aside(objection).await.map(verdict)
}

async fn scrape(State(matches): Shared) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], matches.metrics.text())
}
