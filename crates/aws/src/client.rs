//! The harness's own calls to AWS: signed, paced, retried and read to their last page.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use chaos_aws_services::ec2::actions;
use chaos_aws_services::path;
use chaos_aws_services::store::fitted;
use chaos_aws_wire::{Call, Error, Operation, Service};
use chaos_core::cloud::retry::patiently;
use chaos_core::cloud::{Params, Unreadable};
use http::request::Parts;
use http::{Request, Response};
use serde_json::Value;

use crate::Aws;
use crate::ec2::form;
use crate::signing::Signer;

/// The input's and the output's member, for the calls that the API model gives no paginator.
const USUAL_TOKENS: [(&str, &str); 4] =
    [("NextToken", "NextToken"), ("nextToken", "nextToken"), ("Marker", "NextMarker"), ("NextMarker", "NextMarker")];

/// A reply counts only if it is that action's reply.
pub fn answer(decoded: chaos_aws_wire::Result<Value>) -> Result<Value> {
    decoded.map_err(|error| match error {
        Error::Api(refusal) => refusal.into(),
        Error::NotAReply { action, found } => {
            let action = action.rsplit(':').next().unwrap_or_default();
            Unreadable(format!("what came is not a reply to {action}, but {found}; is a proxy in the way?")).into()
        }
        _ => Unreadable(format!("the reply cannot be read: {error}")).into(),
    })
}

fn operation(service: &str, action: &str) -> Result<&'static Operation> {
    let found = Service::named(service).and_then(|service| service.operation(action));
    found.with_context(|| format!("chaos does not know the action {service}:{action}"))
}

/// An unsigned request, with the call that reads its reply.
pub fn typed_request(service: &str, region: &str, action: &str, input: &Value) -> Result<(Call, Parts, Bytes)> {
    let call = Call::new(operation(service, action)?);
    let (head, body) = call.encode_request(region, input).with_context(|| format!("cannot write {call}"))?.into_parts();
    Ok((call, head, body))
}

impl Aws {
    async fn exchange(
        &self,
        region: &str,
        (call, head, body): (Call, Parts, Bytes),
        read: fn(&Call, &Response<Bytes>) -> chaos_aws_wire::Result<Value>,
    ) -> Result<Value> {
        if call.signing_name() == "ec2" {
            let (size, per_second) = rate_limit(call.action().unwrap_or_default());
            self.limits.take(&self.clock, format!("{region} {call}"), size, per_second).await;
        }
        patiently(&self.clock, || async {
            let mut head = head.clone();
            Signer::of(&call, region, self.keys.current().await?).sign(&mut head, &body)?;
            let reply = self.transport.fetch(Request::from_parts(head, body.clone())).await?;
            call.decode_error(&reply).map_or_else(|| answer(read(&call, &reply)), |error| Err(error.into()))
        })
        .await
    }

    pub(crate) async fn ec2(&self, region: &str, action: &str, params: &Params) -> Result<Value> {
        self.query("ec2", region, action, params).await.with_context(|| format!("{action} in {region}"))
    }

    pub(crate) async fn query(&self, service: &str, region: &str, action: &str, params: &Params) -> Result<Value> {
        self.exchange(region, form::request(service, region, action, params)?, Call::decode_untyped_reply).await
    }

    /// Members that the action does not take are left out.
    pub(crate) async fn typed(&self, (service, action): (&str, &str), region: &str, input: Value) -> Result<Value> {
        let request = typed_request(service, region, action, &fitted(operation(service, action)?.input()?, input))?;
        self.exchange(region, request, Call::decode_reply)
            .await
            .with_context(|| format!("{service}:{action} in {region}"))
    }

    /// An empty page with a token is not the end.
    pub(crate) async fn typed_pages(&self, action: (&str, &str), region: &str, mut input: Value) -> Result<Vec<Value>> {
        let operation = operation(action.0, action.1)?;
        let (shape, paginator) = (operation.input()?, operation.paginator());
        let tokens: Vec<(&str, &str)> = match paginator {
            Some(own) => {
                own.input_tokens.iter().zip(&own.output_tokens).map(|(asked, given)| (&**asked, &**given)).collect()
            }
            None => USUAL_TOKENS.into_iter().filter(|(asked, _)| shape.member(asked).is_some()).collect(),
        };
        // CloudFront has the token inside the structure that is the reply's body.
        let body = operation.output()?.payload().filter(|_| paginator.is_none()).map_or("", |member| member.name());
        let (mut pages, mut seen) = (Vec::new(), HashSet::new());
        loop {
            let page = self.typed(action, region, input.clone()).await?;
            let is_last = paginator.and_then(|own| own.more.as_ref()).is_some_and(|more| path::at(&page, more) != true);
            let token = |given: &str| path::text(path::at(&page, body), given.split(' ').next().unwrap_or(given));
            let next: Vec<_> = tokens.iter().map(|(_, given)| token(given)).collect();
            let says_more = |(name, more): (&String, &Value)| name.starts_with("HasMore") && *more == true;
            if tokens.is_empty() && page.as_object().is_some_and(|members| members.iter().any(says_more)) {
                bail!("{} in {region} has more than chaos can ask for", action.1);
            }
            pages.push(page);
            if is_last || next.iter().all(Option::is_none) {
                return Ok(pages);
            }
            if !seen.insert(next.clone()) {
                bail!("{} in {region} repeats a page token, so its list never ends", action.1);
            }
            tokens.iter().zip(next).for_each(|((asked, _), token)| *path::place(&mut input, asked) = token.into());
        }
    }
}

/// The size and refill rate of EC2's bucket for an action.
fn rate_limit(action: &str) -> (u32, f64) {
    match action {
        "DeleteNatGateway" => (10, 1.0),
        "DeleteVpcEndpoints" => (4, 0.3),
        "DeleteNetworkInterface" | "TerminateInstances" => (100, 5.0),
        _ if actions::is_read(action) => (100, 20.0),
        _ => (50, 5.0),
    }
}
