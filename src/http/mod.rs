//! Routes, pages and access. A handler parses, makes one call and returns.

mod access;
mod agents;
mod alerts;
mod body;
mod check;
mod deliveries;
mod error;
mod events;
mod extract;
mod forgets;
mod health;
mod metrics;
mod openapi;
mod otlp;
mod pages;
mod pins;
mod prefix;
mod server;
mod sessions;
mod silences;

use axum::Router;
use axum::extract::FromRef;
use utoipa_axum::router::OpenApiRouter;

pub use self::access::Accounts;
use self::error::ApiError;
pub use self::server::serve;
use crate::service::Service;

#[derive(Clone)]
struct App {
    service: Service,
    bodies: body::Budget,
}

impl FromRef<App> for Service {
    fn from_ref(app: &App) -> Self {
        app.service.clone()
    }
}

/// Routes that describe themselves for the OpenAPI document.
type Routes = OpenApiRouter<App>;

pub fn router(service: &Service) -> Router {
    let api = openapi::base()
        .merge(events::routes())
        .merge(otlp::routes())
        .merge(sessions::routes())
        .merge(pins::routes())
        .merge(check::routes())
        .merge(forgets::routes())
        .merge(alerts::routes())
        .merge(silences::routes())
        .merge(deliveries::routes())
        .merge(agents::routes())
        .merge(metrics::routes())
        .merge(health::routes());
    let routes = openapi::documented(api)
        .merge(pages::routes(service))
        .fallback(async || ApiError::NoRoute)
        .method_not_allowed_fallback(async || ApiError::WrongMethod);
    let app = App { service: service.clone(), bodies: body::Budget::new() };
    let router = access::guard(routes, service)
        .layer(axum::middleware::from_fn_with_state(service.clone(), pages::errors_for_browsers))
        .layer(axum::middleware::from_fn_with_state(service.clone(), metrics::count_request))
        .with_state(app);
    prefix::serve_under(service.config.path_prefix(), router)
}
