//! Microsoft Azure, through Resource Manager: groups, networks, public IPs and NAT gateways are tracked.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

mod credentials;
pub mod kinds;
mod session;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use http::{Method, Response};
use itertools::Itertools;
use serde_json::{Value, json};

use self::credentials::Tokens;
pub use self::credentials::{claims, connect, token};
use self::kinds::{GROUP, NETWORK, Path, SUBNET, referenced};
use chaos_core::clock::Clock;
use chaos_core::cloud::retry::{RetryAfter, patiently};
use chaos_core::cloud::*;
use chaos_core::text::plain;
use chaos_core::transport::{Transport, header_text, response};

pub const SERVICE: &str = "arm";
pub const MANAGER: &str = "management.azure.com";
pub const JSON: &str = "application/json; charset=utf-8";
/// Resource Manager has one endpoint, so listings are not by region.
const EVERYWHERE: &str = "global";

pub fn action_names() -> Vec<String> {
    let of_kinds = kinds::ALL
        .iter()
        .cartesian_product(["get", "list", "put", "patch", "delete"])
        .map(|(kind, verb)| format!("{}.{verb}", kind.segment));
    let others = [
        "token.post",
        "resources.list",
        "providers.list",
        "providers.get",
        "register.post",
        "operations.get",
        "operationresults.get",
        "subscriptions.get",
    ];
    of_kinds.chain(others.map(String::from)).collect()
}

pub fn error_reply(error: &ApiError) -> Response<Bytes> {
    let mut reply =
        response(error.status, JSON, json!({"error": {"code": error.code, "message": error.message}}).to_string());
    if error.status == 429 {
        chaos_core::transport::set_header(reply.headers_mut(), "retry-after", "1");
    }
    reply
}

fn error_in(reply: &Response<Bytes>) -> Option<ApiError> {
    let status = Some(reply.status().as_u16()).filter(|status| *status >= 400)?;
    let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
    let code = body["error"]["code"].as_str().map_or(format!("Http{status}"), String::from);
    Some(ApiError::new(status, code, plain(&body["error"]["message"])))
}

fn is_not_found(error: &ApiError) -> bool {
    error.status == 404 && error.code.ends_with("NotFound") && error.code != "SubscriptionNotFound"
}

pub struct Azure {
    subscription: String,
    /// The claims of the real token.
    identity: Value,
    tokens: Tokens,
    transport: Arc<dyn Transport>,
    clock: Clock,
}

impl Azure {
    pub fn embedded(subscription: &str, transport: Arc<dyn Transport>, clock: Clock) -> Result<Self> {
        let tokens = Tokens::from_secret(subscription, subscription, "embedded", transport.clone())?;
        Ok(Self { subscription: subscription.into(), identity: Value::Null, tokens, transport, clock })
    }

    pub fn subscription(&self) -> &str {
        &self.subscription
    }

    async fn request(&self, method: Method, path: &str) -> Result<Value> {
        let url = url::Url::parse(&format!("https://{MANAGER}"))?.join(path)?;
        anyhow::ensure!(url.host_str() == Some(MANAGER), "a page link leads to another host");
        patiently(&self.clock, || async {
            let request = http::Request::builder().method(method.clone()).uri(url.as_str()).header("host", MANAGER);
            let request = request.header("authorization", format!("Bearer {}", self.tokens.for_host(MANAGER).await?));
            let reply = self.transport.fetch(request.body(Bytes::new())?).await?;
            match error_in(&reply) {
                Some(error) => Err(match header_text(reply.headers(), "retry-after").parse() {
                    Ok(seconds) => anyhow::Error::from(error).context(RetryAfter(Duration::from_secs(seconds))),
                    Err(_) => error.into(),
                }),
                None if !reply.status().is_success() => bail!("Resource Manager's address answers {}", reply.status()),
                None if method == Method::GET => Ok(serde_json::from_slice(reply.body())?),
                None => Ok(Value::Null),
            }
        })
        .await
    }

    /// `None` where Resource Manager itself says that it does not exist. A bare 404 may be a proxy's.
    async fn find(&self, method: Method, path: &str) -> Result<Option<Value>> {
        match self.request(method, path).await {
            Err(error) if error.downcast_ref::<ApiError>().is_some_and(is_not_found) => Ok(None),
            found => found.map(Some),
        }
    }

    /// An empty page can still carry a link.
    async fn list(&self, path: String) -> Result<Vec<Path>> {
        let (mut found, mut links) = (Vec::new(), vec![path]);
        while let Some(page) = self.find(Method::GET, &links[links.len() - 1]).await? {
            let listed = referenced(&page["value"]);
            if page["value"].as_array().map(Vec::len) != Some(listed.len()) {
                bail!("what came is not a list of resources; is a proxy in the way?");
            }
            found.extend(listed);
            match page["nextLink"].as_str().filter(|link| !link.is_empty()) {
                Some(link) if links.iter().any(|seen| seen == link) => {
                    bail!("a listing repeats a page link, so it never ends")
                }
                Some(link) => links.push(link.into()),
                None => return Ok(found),
            }
        }
        // Only a group's lists go with it.
        anyhow::ensure!(Path::parse(&links[0]).group().is_some(), "the subscription's list of resources is not found");
        Ok(Vec::new())
    }

    /// Listings lag both ways, so what they name is read directly. A kind that is not tracked is taken as listed.
    pub async fn get(&self, path: &Path) -> Result<Option<Resource>> {
        let Some(kind) = path.kind() else { return Ok(Some(resource(path, Value::Null))) };
        let detail = self.find(Method::GET, &format!("{}?api-version={}", path.id(), kind.api_version)).await?;
        if detail.as_ref().is_some_and(|detail| Path::parse(&plain(&detail["id"])).id() != path.id()) {
            bail!("what came is not a description of {}; is a proxy in the way?", path.id());
        }
        Ok(detail.map(|detail| resource(path, detail)))
    }

    pub async fn list_tagged(&self, tag: TagQuery<'_>) -> Result<Vec<Resource>> {
        let value =
            tag.value.map_or(String::new(), |value| format!(" and tagValue eq '{}'", value.replace('\'', "''")));
        let query = Params::from_iter([
            ("$filter", format!("tagName eq '{}'{value}", tag.key)),
            ("api-version", GROUP.api_version.into()),
        ])
        .encode();
        let mut paths = Vec::new();
        for list in ["resourcegroups", "resources"] {
            paths.extend(self.list(format!("/subscriptions/{}/{list}?{query}", self.subscription)).await?);
        }
        paths.retain(|path| path.kind().is_some());
        self.get_all(paths).await
    }

    async fn get_all(&self, paths: Vec<Path>) -> Result<Vec<Resource>> {
        let reads =
            paths.into_iter().unique_by(Path::id).map(|path| async move { self.get(&path).await }).collect_vec();
        Ok(futures::stream::iter(reads).buffered(8).try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }

    async fn contents(&self, group: &str) -> Result<Vec<Resource>> {
        let mut paths = self.list(format!("{group}/resources?api-version={}", GROUP.api_version)).await?;
        // The provider's own lists do not lag.
        for kind in kinds::ALL.into_iter().filter(|kind| ![&GROUP, &SUBNET].contains(kind)) {
            paths.extend(
                self.list(format!("{group}/providers/{NETWORK}/{}?api-version={}", kind.segment, kind.api_version))
                    .await?,
            );
        }
        self.get_all(paths).await
    }
}

fn handle(path: &Path) -> Handle {
    Handle {
        kind: path.kind().map_or(path.segment(), |kind| kind.name).into(),
        id: path.id(),
        region: EVERYWHERE.into(),
        ..Handle::default()
    }
}

fn resource(path: &Path, detail: Value) -> Resource {
    let (properties, kind) = (&detail["properties"], path.kind());
    let subnets = properties["subnets"]
        .as_array()
        .filter(|_| kind == Some(&kinds::VIRTUAL_NETWORK))
        .map_or(&[][..], Vec::as_slice);
    let mut uses = referenced(&properties["publicIpAddresses"]);
    uses.extend(subnets.iter().flat_map(|subnet| referenced(&subnet["properties"]["natGateway"])));
    uses.extend(path.group().filter(|_| kind != Some(&GROUP)));
    let served = referenced(&properties["subnets"]).into_iter().filter(|_| kind == Some(&kinds::NAT_GATEWAY));
    Resource {
        handle: handle(path),
        // A resource whose provisioning failed still exists, and still costs.
        life: if properties["provisioningState"] == "Deleting" { Life::Deleting } else { Life::Alive },
        tags: detail["tags"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.clone(), plain(value)))
            .collect(),
        part_of: (kind == Some(&SUBNET)).then(|| path.top_level().id()),
        uses: uses.iter().map(Path::id).unique().collect(),
        serves: served.map(|subnet| subnet.top_level().id()).collect(),
        holds: BTreeMap::from_iter((!subnets.is_empty()).then(|| (SUBNET.name.into(), subnets.len()))),
        ..Resource::default()
    }
}

#[async_trait]
impl Cloud for Azure {
    fn open(self: Arc<Self>, grant: Grant) -> Arc<dyn Session> {
        Arc::new(session::AzureSession::new(self, grant))
    }

    fn identify(&self, id: &str, _region: &str) -> Option<Handle> {
        // An association's id is two paths with a bar between them.
        Some(Path::parse(id))
            .filter(|path| path.kind().is_some() && !path.is_collection() && !id.contains('|'))
            .as_ref()
            .map(handle)
    }

    fn reuses_ids(&self, _: &str) -> bool {
        true
    }

    fn is_regional(&self) -> bool {
        false
    }

    async fn regions(&self) -> Result<Vec<String>> {
        Ok(vec![EVERYWHERE.into()])
    }

    fn kinds(&self) -> Vec<String> {
        kinds::ALL.iter().map(|kind| kind.name.into()).collect()
    }

    async fn tagged(&self, region: &str, kinds: &[String], tag: TagQuery<'_>) -> Listing {
        // One listing holds every kind.
        match self.list_tagged(tag).await {
            Ok(resources) => Listing { resources, gaps: Vec::new() },
            Err(error) => {
                kinds.iter().map(|kind| Listing::of(region, kind, Err(anyhow::anyhow!("{error:#}")))).collect()
            }
        }
    }

    async fn read(&self, handles: &[Handle]) -> Result<Vec<Resource>> {
        self.get_all(handles.iter().map(|handle| Path::parse(&handle.id)).collect()).await
    }

    async fn surroundings(&self, resources: &[Resource]) -> Listing {
        let mut found = Listing::default();
        for group in resources
            .iter()
            .filter_map(|resource| Path::parse(resource.id()).group())
            .map(|group| group.id())
            .unique()
            .collect_vec()
        {
            found.add(Listing::of(EVERYWHERE, GROUP.name, self.contents(&group).await));
        }
        found
    }

    async fn delete(&self, resource: &Resource) -> Result<Deletion> {
        let Some(kind) = Path::parse(resource.id()).kind() else { bail!("{} is of no known type", resource.id()) };
        // Deleting a group takes along whatever is in it, so it must be empty at the last moment.
        if *kind == GROUP
            && let Some(inside) = self.contents(resource.id()).await?.first()
        {
            bail!("the group still holds {}", inside.id());
        }
        self.find(Method::DELETE, &format!("{}?api-version={}", resource.id(), kind.api_version))
            .await
            .map(|_| Deletion::Sent)
    }
}
