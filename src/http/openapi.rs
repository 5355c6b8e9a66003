//! The OpenAPI document, made from the routes themselves.

use axum::Router;
use axum::body::Bytes;
use axum::http::Method;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use utoipa::OpenApi;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};

use super::access::scopes_for;
use super::error::ErrorBody;
use super::{App, Routes};

const SCHEME: &str = "token";

#[derive(OpenApi)]
#[openapi(components(schemas(ErrorBody)))]
struct Document;

pub fn base() -> Routes {
    Routes::with_openapi(Document::openapi())
}

/// The routes, and one more that describes them.
pub fn documented(api: Routes) -> Router<App> {
    let (router, mut document) = api.split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme(SCHEME, bearer);
    for (route, item) in &mut document.paths.paths {
        let operations = [
            (Method::GET, &mut item.get),
            (Method::POST, &mut item.post),
            (Method::DELETE, &mut item.delete),
        ];
        for (method, operation) in operations {
            if let Some(operation) = operation {
                complete(operation, &method, route);
            }
        }
    }
    let json = Bytes::from(document.to_json().expect("the document is plain data"));
    router.route("/openapi.json", get(async || ([(CONTENT_TYPE, "application/json")], json)))
}

/// Adds what the guard and the error mapping give to every route.
fn complete(operation: &mut Operation, method: &Method, route: &str) {
    let scopes = scopes_for(method, route).unwrap_or_default();
    let with_token =
        scopes.iter().map(|scope| SecurityRequirement::new(SCHEME, [scope.to_string()]));
    // Until a token is created, none is needed.
    operation.security = Some(with_token.chain([SecurityRequirement::default()]).collect());

    let refusal = ResponseBuilder::new()
        .description(
            "A refusal and its cause. With 429 and 503, `Retry-After` says when to try again.",
        )
        .content("application/json", Content::new(Some(Ref::from_schema_name("ErrorBody"))));
    operation.responses.responses.insert("default".to_owned(), refusal.build().into());
}
