//! Cutting a whole answer into the page that was asked for, as the API model's paginator describes.

use chaos_aws_wire::{Kind, Operation};
use serde_json::Value;

use super::refuse;
use super::shapes::shape_at;
use crate::{Outcome, path};

const USUAL_SIZE: usize = 100;
/// Letters and digits fit every service's pattern for a token.
const TOKEN_PREFIX: &str = "PageFrom";

pub(super) fn cut(operation: &Operation, input: &Value, reply: &mut Value) -> Outcome<()> {
    let (Some(paginator), Ok(shape)) = (operation.paginator(), operation.input()) else { return Ok(()) };
    let ([asked], [given]) = (&paginator.input_tokens[..], &paginator.output_tokens[..]) else { return Ok(()) };
    if shape_at(shape, asked).is_none_or(|token| token.kind != Kind::String) {
        return Ok(());
    }
    let start = match path::text(input, asked).map(|token| token.strip_prefix(TOKEN_PREFIX)?.parse::<usize>().ok()) {
        None => 0,
        Some(Some(start)) => start,
        Some(None) => return refuse("InvalidNextToken", "The pagination token is not valid."),
    };
    let limit = paginator.limit.as_deref().unwrap_or_default();
    let most =
        shape_at(shape, limit).and_then(|limit| limit.max).map_or(USUAL_SIZE, |most| USUAL_SIZE.min(most as usize));
    let size = input[limit].as_u64().filter(|size| *size > 0).map_or(most, |size| size as usize);
    let (end, mut has_more) = (start.saturating_add(size), false);
    for results in paginator.results.iter().filter(|results| path::at(reply, results).is_array()).collect::<Vec<_>>() {
        if let Value::Array(items) = path::place(reply, results) {
            has_more |= items.len() > end;
            *items = items.drain(..).take(end).skip(start).collect();
        }
    }
    if has_more {
        *path::place(reply, given) = format!("{TOKEN_PREFIX}{end}").into();
    }
    if let Some(more) = &paginator.more {
        *path::place(reply, more) = has_more.into();
    }
    Ok(())
}
