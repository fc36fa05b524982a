//! What a read would answer if something that has just been made had not reached it yet.

use bytes::Bytes;
use chaos_aws_services::catalogue::{Absent, Role};
use chaos_aws_services::path;
use chaos_core::cloud::{Marker, Reply};
use http::Response;
use serde_json::Value;

use super::{error_reply, refusal};
use crate::session::request::Decoded;

/// The marker's `set` is a kind. For a part, `field` is its name, `value` its key and `within` its holder.
pub fn hide(decoded: &Decoded, reply: &Reply, marker: &Marker) -> Option<Reply> {
    let (Decoded { wire, place, roles, .. }, input) = (decoded, decoded.input());
    let answered = Response::from_parts(reply.head.clone(), Bytes::copy_from_slice(reply.body.bytes()));
    let rewritten = |output: &Value| Some(Reply::new(wire.rewrite_reply(&answered, output).ok()?, None));
    let without = |at: &str, is_it: &dyn Fn(&Value) -> bool| {
        let mut output = wire.decode_reply(&answered).ok()?;
        let items = path::place(&mut output, at).as_array_mut()?;
        items.remove(items.iter().position(is_it)?);
        rewritten(&output)
    };
    let id = marker.within.as_ref().unwrap_or(&marker.value);
    roles.iter().filter(|(kind, _)| kind.name == marker.set).find_map(|&(kind, role)| {
        let (is_named, about) = (kind.id.all_in(input, place).contains(id), (kind, id.as_str(), place));
        let is_it = |item: &Value| kind.id.first_in(item, place).as_ref() == Some(id);
        let is_listed = || wire.decode_reply(&answered).is_ok_and(|output| path::at(&output, kind.read.at).is_array());
        match (role, &marker.within) {
            (Role::List, None) => without(kind.list.at, &|item| is_it(&kind.list.completed(input, item))),
            (Role::Read, None) if is_listed() => without(kind.read.at, &is_it),
            (_, None) if is_named => Some(error_reply(wire, &refusal(wire, &kind.read.missing, about, ""))),
            (Role::Get(part), _) if is_named && part.name == marker.field && part.key_in(input) == marker.value => {
                match &part.absent {
                    Absent::Refused(absent) => Some(error_reply(wire, &refusal(wire, absent, about, &marker.value))),
                    Absent::Shows(usual) => rewritten(&usual()),
                }
            }
            (Role::ListParts(part), _) if is_named && part.name == marker.field => {
                without(part.list?.1, &|entry| *entry == marker.value || part.key_in(entry) == marker.value)
            }
            _ => None,
        }
    })
}
