//! Telling which call a request is.

use http::Method;
use http::request::Parts;

use crate::{Call, Operation, Protocol, Scope, Service, form_parameters, headers, route, s3};

/// What a request says of itself, before any model is consulted.
enum Style {
    /// `target` is the service's prefix in `X-Amz-Target` or in a CBOR path.
    Rpc {
        protocol: Protocol,
        target: String,
        action: String,
    },
    Form {
        version: Option<String>,
        action: Option<String>,
    },
    Rest,
}

impl Call {
    /// Whether [`Call::recognise`] needs the body, because it is a form. For any other request it may be left empty.
    pub fn needs_body(head: &Parts) -> bool {
        is_form(&signing_name_of(head), head)
    }

    /// The call that a request makes. The service comes from the signature's scope, or else from the host, the
    /// target header or the API version.
    pub fn recognise(head: &Parts, body: &[u8]) -> Self {
        Self::recognise_as(&signing_name_of(head), head, body)
    }

    /// Like [`Call::recognise`], for a caller who knows the signing name. An empty one stands for any.
    pub fn recognise_as(signing_name: &str, head: &Parts, body: &[u8]) -> Self {
        let style = Style::of(signing_name, head, body);
        let candidates = candidates(signing_name, head, &style);
        let found = match &style {
            Style::Rest => route::find(&candidates, head),
            _ => candidates.iter().filter(|each| style.suits(each)).find_map(|each| each.operation(style.action()?)),
        };
        let service = found.map(Operation::service).or(candidates.first().copied());
        let unknown_action = match &style {
            _ if found.is_some() => None,
            Style::Rest => route::named_in_query(&candidates, head),
            _ => style.action().map(String::from),
        };
        Self {
            signing_name: match service {
                Some(service) if signing_name.is_empty() || signing_name == service.signing_name() => {
                    service.signing_name().into()
                }
                _ => signing_name.to_owned().into(),
            },
            service,
            operation: found,
            unknown_action,
            protocol: style.protocol(service),
            is_head: head.method == Method::HEAD,
        }
    }
}

impl Style {
    fn of(signing_name: &str, head: &Parts, body: &[u8]) -> Self {
        if !may_speak(signing_name, |protocol| !protocol.is_rest()) {
            return Self::Rest;
        }
        let rpc =
            |protocol, target: &str, action: &str| Self::Rpc { protocol, target: target.into(), action: action.into() };
        if let Some((service, action)) = head.uri.path().rsplit_once("/operation/")
            && head.headers.contains_key("smithy-protocol")
        {
            return rpc(Protocol::Cbor, service.rsplit(['/', '.']).next().unwrap_or(service), action);
        }
        let target = headers::text(&head.headers, "x-amz-target").rsplit_once('.');
        if is_form(signing_name, head) || names_action(signing_name, head) {
            let pairs = form_parameters(head, body).unwrap_or_default();
            // With two different values, there is no telling which of them AWS would act on.
            let only = |wanted: &str| {
                let mut values = pairs.iter().filter(|(name, _)| name == wanted).map(|(_, value)| value);
                values.next().filter(|first| values.all(|value| value == *first)).map(|value| value.to_string())
            };
            let agrees = |action: &String| target.is_none_or(|(_, named)| named == action);
            return Self::Form { version: only("Version"), action: only("Action").filter(agrees) };
        }
        match target {
            Some((target, action)) => {
                let is_old = headers::text(&head.headers, "content-type").contains("json-1.0");
                rpc(if is_old { Protocol::Json10 } else { Protocol::Json11 }, target, action)
            }
            None => Self::Rest,
        }
    }

    fn action(&self) -> Option<&str> {
        match self {
            Self::Rpc { action, .. } => Some(action),
            Self::Form { action, .. } => action.as_deref(),
            Self::Rest => None,
        }
    }

    /// Whether the service takes requests of this style. JSON services are gaining CBOR, so either will do.
    fn suits(&self, service: &Service) -> bool {
        service.protocols().iter().any(|protocol| match self {
            Self::Rpc { .. } => protocol.is_json_rpc() || *protocol == Protocol::Cbor,
            Self::Form { .. } => protocol.is_form(),
            Self::Rest => protocol.is_rest(),
        })
    }

    /// Whether the request names this very service.
    fn names(&self, service: &Service) -> bool {
        match self {
            Self::Rpc { target, .. } => service.target_prefix.rsplit('.').next() == target.rsplit('.').next(),
            Self::Form { version, .. } => version.as_deref() == Some(service.version()),
            Self::Rest => false,
        }
    }

    fn protocol(&self, service: Option<&Service>) -> Protocol {
        let own = service.and_then(|service| service.protocols().last().copied());
        match self {
            Self::Rpc { protocol, .. } => *protocol,
            Self::Form { .. } => own.filter(|own| own.is_form()).unwrap_or(Protocol::Query),
            Self::Rest => own.unwrap_or(Protocol::RestJson),
        }
    }
}

/// Whether a service of this name has such a protocol, or is not known. A REST request can have any headers.
fn may_speak(signing_name: &str, test: fn(Protocol) -> bool) -> bool {
    let mut services = Service::signing_as(signing_name).peekable();
    !s3::signs(signing_name)
        && (services.peek().is_none() || services.any(|service| service.protocols().iter().any(|each| test(*each))))
}

fn is_form(signing_name: &str, head: &Parts) -> bool {
    let is_labelled = headers::text(&head.headers, "content-type").starts_with("application/x-www-form-urlencoded");
    let speaks_nothing_else = || matches!(signing_name, "ec2" | "sts");
    (is_labelled && may_speak(signing_name, Protocol::is_form)) || speaks_nothing_else()
}

fn names_action(signing_name: &str, head: &Parts) -> bool {
    headers::query(head).any(|(name, _)| name == "Action") && may_speak(signing_name, Protocol::is_form)
}

fn signing_name_of(head: &Parts) -> String {
    if let Some(scope) = Scope::of(head) {
        return scope.signing_name;
    }
    let host = headers::host(head);
    if s3::is_host(host) {
        return "s3".into();
    }
    let served = Service::all().iter().filter(|service| serves(service, host));
    let longest = served.max_by_key(|service| service.endpoint_prefix().len());
    longest.map_or("", Service::signing_name).into()
}

/// Whether a host is the service's, as `api.ecr.eu-west-1.amazonaws.com` or `sync-states.…` is.
fn serves(service: &Service, host: &str) -> bool {
    let prefix = service.endpoint_prefix();
    host.match_indices(prefix).any(|(at, _)| {
        let (before, after) = (&host[..at], &host[at + prefix.len()..]);
        let after = after.strip_prefix("-fips").unwrap_or(after);
        (before.is_empty() || before.ends_with(['.', '-'])) && after.starts_with('.') && after.contains("aws")
    })
}

/// The services that the request may be for, the likeliest first. No model is unpacked to find them.
fn candidates(signing_name: &str, head: &Parts, style: &Style) -> Vec<&'static Service> {
    if let Some(service) = s3::service(signing_name, head) {
        return vec![service];
    }
    let mut services: Vec<_> = match (signing_name, style) {
        ("", Style::Form { version: None, .. }) => ["ec2", "sts"].into_iter().filter_map(Service::named).collect(),
        ("", _) => Service::all().iter().filter(|service| style.suits(service) && style.names(service)).collect(),
        _ => Service::signing_as(signing_name).collect(),
    };
    if services.len() > 1 {
        // The first test drops those of another protocol, and the second those of another version.
        for test in [Style::suits, Style::names] {
            if services.iter().any(|service| test(style, service)) {
                services.retain(|service| test(style, service));
            }
        }
        // RDS, Neptune and DocumentDB share a host and a version. Only the SDK's user agent tells them apart.
        let agent = headers::text(&head.headers, "user-agent").to_ascii_lowercase().replace(['-', '_'], "");
        let sdk = agent.split(' ').find_map(|word| word.strip_prefix("api/")?.split(['#', '/']).next());
        let host = headers::host(head);
        services.sort_by_cached_key(|service| {
            let served = if serves(service, host) { service.endpoint_prefix().len() } else { 0 };
            let is_the_sdk = sdk == Some(&service.id().replace('-', ""));
            std::cmp::Reverse((served, is_the_sdk, service.has_shapes(), service.id() == signing_name))
        });
    }
    services
}
