//! Finding what a create made when its answer never came, and it has neither a tag nor an id that the caller chose.

use anyhow::{Context, Result};
use chaos_aws_services::catalogue::Kind;
use chaos_aws_services::services;
use chaos_core::cloud::{Handle, RUN_TAG, Resource};
use serde_json::Value;

use crate::Aws;

/// The first text, the nearest the top, under a member with this ending.
fn text_under<'a>(value: &'a Value, ending: &str) -> Option<&'a str> {
    let fields = value.as_object()?;
    let own = fields.iter().find_map(|(name, field)| field.as_str().filter(|_| name.to_lowercase().ends_with(ending)));
    own.or_else(|| fields.values().find_map(|field| text_under(field, ending)))
}

/// Whether a description has the text as a value, or as a segment of an ARN.
fn shows(value: &Value, trace: &str) -> bool {
    match value {
        Value::String(text) => {
            text == trace || text.starts_with("arn:") && text.split([':', '/']).any(|own| own == trace)
        }
        Value::Array(items) => items.iter().any(|item| shows(item, trace)),
        Value::Object(fields) => fields.values().any(|field| shows(field, trace)),
        _ => false,
    }
}

impl Aws {
    async fn showing(&self, kind: &'static Kind, region: &str, trace: &str) -> Result<Vec<Resource>> {
        let mut all = self.read_all(kind, region).await.whole()?;
        all.retain(|own| own.is_standing() && own.tag(RUN_TAG).is_none() && shows(&own.detail, trace));
        Ok(all)
    }

    /// A text of the input that the new resource will show, and that no other of its kind shows now.
    pub(super) async fn trace_for(&self, kind: &'static Kind, input: &Value, region: &str) -> Option<String> {
        let trace = text_under(input, "callerreference").or_else(|| text_under(input, "name"))?;
        let is_free = self.showing(kind, region, trace).await.is_ok_and(|others| others.is_empty());
        is_free.then(|| trace.into())
    }

    pub(crate) async fn follow_trace(&self, intent: &Handle) -> Result<Vec<Resource>> {
        let kind = services::kind_named(&intent.kind).context("it is of no known type")?;
        self.showing(kind, &intent.region, intent.stamp.as_deref().context("it left no trace")?).await
    }
}
