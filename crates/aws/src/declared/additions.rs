//! What a run adds inside someone else's resource under an exact `--allow`: a record in a shared zone, or a policy on
//! a shared role. It carries no tag, so the proof is that it was absent before, and still reads as it did after.

use anyhow::{Context, Result};
use chaos_aws_services::catalogue::{Absent, Batch, Kind, Part, Role, Target};
use chaos_aws_services::{path, services};
use chaos_core::cloud::{Handle, Resource};
use itertools::Itertools;
use serde_json::Value;

use super::{code_of, handle, is_missing};
use crate::Aws;
use crate::session::request::Decoded;

/// One sort of entry in one kind of holder.
#[derive(Clone, Copy)]
pub struct Entries {
    holder: &'static Kind,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    Part(&'static Part),
    Batch(&'static Batch),
}

impl Entries {
    /// Those that can be told absent, and removed again.
    fn of(holder: &'static Kind) -> impl Iterator<Item = Self> {
        let is_readable =
            |part: &Part| part.list.is_some() || part.get.is_some() && matches!(part.absent, Absent::Refused(_));
        let parts = holder.parts.iter().filter(move |part| part.remove.is_some() && is_readable(part));
        parts.map(Form::Part).chain(holder.batch.iter().map(Form::Batch)).map(move |form| Self { holder, form })
    }

    pub fn named(name: &str) -> Option<Self> {
        let is_a_kind = services::kind_named(name).is_some();
        services::kinds().flat_map(Self::of).find(|entries| entries.name() == name && !is_a_kind)
    }

    fn name(self) -> &'static str {
        match self.form {
            Form::Part(part) => part.name,
            Form::Batch(batch) => batch.name,
        }
    }

    fn handle(self, holder: &Handle, key: &str) -> Handle {
        let id = format!("{}/{key}", holder.id);
        let key = Some(format!("{}:{}:{id}", self.name(), holder.region));
        Handle { key, source: Some(holder.id.clone()), ..Handle::new(self.name(), &id, &holder.region) }
    }

    /// The keys that a write names, each with whether it removes that entry.
    fn changed_by(self, decoded: &Decoded) -> Vec<(String, bool)> {
        let (action, input) = (decoded.wire.action(), decoded.input());
        match self.form {
            Form::Batch(batch) if action == Some(batch.action) => {
                (batch.changes)(input).into_iter().map(|(entry, removes)| ((batch.key)(entry), removes)).collect()
            }
            // The cloud chooses some keys, and then the input does not show what is new.
            Form::Part(part) if part.key.is_none() || !part.key_in(input).is_empty() => {
                let change = |(_, role): &(_, Role)| match role {
                    Role::Put(own) if own.name == part.name => Some((part.key_in(input), false)),
                    Role::Remove(own) if own.name == part.name => Some((part.key_in(input), true)),
                    _ => None,
                };
                decoded.roles.iter().filter_map(change).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The one entry of `holder` that a write changes, with whether it is gone afterwards.
pub fn changed(decoded: &Decoded, holder: &Handle) -> Option<(Handle, bool)> {
    let all = Entries::of(services::kind_named(&holder.kind)?);
    let (entries, changes) = all.map(|own| (own, own.changed_by(decoded))).find(|(_, changes)| !changes.is_empty())?;
    let key = changes.iter().map(|(key, _)| key).all_equal_value().ok()?;
    let own = entries.handle(&handle(entries.holder, &holder.id, &decoded.place.region), key);
    Some((own, changes.iter().all(|(_, removes)| *removes)))
}

/// Its sort, its holder's id and its own key.
fn taken_apart(addition: &Handle) -> Result<(Entries, &str, &str)> {
    let holder = addition.source.as_deref().unwrap_or_default();
    let key = addition.id.strip_prefix(holder).and_then(|rest| rest.strip_prefix('/'));
    Ok((Entries::named(&addition.kind).context("it is of no known type")?, holder, key.context("it names no holder")?))
}

impl Aws {
    pub(crate) async fn read_addition(&self, addition: &Handle) -> Result<Option<Resource>> {
        let (Entries { holder: kind, form }, id, key) = taken_apart(addition)?;
        let place = &self.place(&addition.region);
        let naming = Target { kind, id, place, description: &Value::Null }.input();
        let (action, at, input, absent) = match form {
            Form::Part(part @ Part { get: Some(get), absent: Absent::Refused(absent), .. }) => {
                (*get, None, path::merged(naming, &part.naming(key)), Some(absent.code))
            }
            Form::Part(Part { list: Some((list, at)), .. }) | Form::Batch(Batch { list: (list, at), .. }) => {
                (*list, Some(*at), naming, None)
            }
            Form::Part(_) => anyhow::bail!("{} cannot be read", addition.kind),
        };
        let pages = match self.typed_pages(kind.qualified(action), &place.region, input).await {
            Err(error) if is_missing(kind, &error) || absent == Some(code_of(&error)) => return Ok(None),
            pages => pages?,
        };
        let is_it = |entry: &&Value| match form {
            Form::Part(part) => **entry == key || part.key_in(entry) == key,
            Form::Batch(batch) => (batch.key)(entry) == key,
        };
        let entry = match at {
            Some(at) => pages.iter().flat_map(|page| path::values(page, at)).find(is_it),
            None => pages.first(),
        };
        Ok(entry.map(|entry| {
            let stamp = Some(format!("{:032x}", chaos_core::random::stable_hash(0, &[&entry.to_string()])));
            Resource { handle: Handle { stamp, ..addition.clone() }, detail: entry.clone(), ..Resource::default() }
        }))
    }

    pub(crate) async fn remove_addition(&self, addition: &Resource) -> Result<()> {
        let (Entries { holder: kind, form }, id, key) = taken_apart(&addition.handle)?;
        let place = &self.place(&addition.handle.region);
        let (action, members) = match form {
            Form::Part(part) => (part.remove.context("it cannot be removed")?, part.naming(key)),
            Form::Batch(batch) => (batch.action, (batch.removal)(&addition.detail)),
        };
        let input = path::merged(Target { kind, id, place, description: &Value::Null }.input(), &members);
        self.typed(kind.qualified(action), &place.region, input).await.map(drop)
    }
}
