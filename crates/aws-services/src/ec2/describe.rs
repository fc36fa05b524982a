//! Describe calls: ids, filters and paging.

use std::collections::{BTreeSet, HashSet};

use super::prelude::*;
use super::tags::Tags;
use crate::path;
use chaos_core::text::plain;

/// A filter's name, and the path of the values that it looks at.
pub type Filters = &'static [(&'static str, &'static str)];

pub trait Described: Record + Sized {
    const FILTERS: Filters;
    /// The filter whose values are parents.
    const PARENT_FILTER: &'static str = "vpc-id";
    const LISTS_EMPTY_TAGS: bool = true;

    fn table(region: &Region) -> &Table<Self>;
    fn render(&self, id: &str, region: &Region) -> Value;
}

struct Filter {
    name: String,
    exact: HashSet<String>,
    globs: Vec<regex::Regex>,
    /// `None` for a filter on tags.
    path: Option<&'static str>,
}

impl Filter {
    fn parse_all(params: &Params, known: impl Fn(&str) -> Option<&'static str>) -> Outcome<Vec<Self>> {
        let groups = params.groups("Filter");
        if groups.iter().map(|group| group.list("Value").len()).sum::<usize>() > 200 {
            return refuse(
                "FilterLimitExceeded",
                "The maximum number of filter values specified on a single call is 200",
            );
        }
        let parse = |group: &Params| {
            let name = group.required("Name")?;
            let path = known(name);
            if path.is_none() && !(name.starts_with("tag:") || matches!(name, "tag-key" | "tag-value")) {
                return Err(ApiError::not_modelled(format!("the filter '{name}'")));
            }
            let (globs, exact): (Vec<_>, Vec<_>) =
                group.list("Value").into_iter().partition(|v| v.contains(['*', '?', '\\']));
            let globs = globs.into_iter().map(glob).collect::<Outcome<_>>()?;
            Ok(Self { name: name.into(), exact: exact.into_iter().map(Into::into).collect(), globs, path })
        };
        groups.iter().map(parse).collect()
    }

    fn accepts(&self, value: &str) -> bool {
        self.exact.contains(value) || self.globs.iter().any(|glob| glob.is_match(value))
    }

    fn accepts_tags(&self, tags: Option<&Tags>) -> bool {
        let mut tags = tags.into_iter().flatten();
        match (self.path, self.name.strip_prefix("tag:")) {
            (Some(_), _) => true,
            (None, Some(wanted)) => tags.any(|(key, value)| key == wanted && self.accepts(value)),
            (None, None) => tags.any(|(key, value)| self.accepts(if self.name == "tag-key" { key } else { value })),
        }
    }

    fn accepts_fields(&self, shown: &Value) -> bool {
        self.path.is_none_or(|path| path::values(shown, path).into_iter().any(|value| self.accepts(&plain(value))))
    }
}

fn glob(pattern: &str) -> Outcome<regex::Regex> {
    let (mut source, mut chars) = (String::from("(?s)^"), pattern.chars());
    while let Some(next) = chars.next() {
        match next {
            '*' => source.push_str(".*"),
            '?' => source.push_str(".?"),
            '\\' => source.push_str(&regex::escape(&chars.next().unwrap_or('\\').to_string())),
            literal => source.push_str(&regex::escape(&literal.to_string())),
        }
    }
    regex::Regex::new(&(source + "$")).or_else(|_| invalid("The filter value is too long."))
}

fn path_of(filters: Filters, name: &str) -> Option<&'static str> {
    filters.iter().find(|(known, _)| *known == name).map(|(_, path)| *path)
}

/// Applies a call's filters to things that are not resources and have no tags.
pub fn filtered(params: &Params, known: Filters, items: impl IntoIterator<Item = Value>) -> Outcome<Vec<Value>> {
    let filters = Filter::parse_all(params, |name| path_of(known, name))?;
    let passes = |item: &Value| filters.iter().all(|filter| filter.accepts_tags(None) && filter.accepts_fields(item));
    Ok(items.into_iter().filter(passes).collect())
}

pub fn describe<T: Described>(region: &mut Region, params: &Params) -> Outcome {
    describe_among::<T>(region, params, params.owned_list(T::KIND.id_param), None)
}

/// Describes `ids`, or with none given everything, or everything in `parent`.
pub fn describe_among<T: Described>(
    region: &Region,
    params: &Params,
    ids: Vec<String>,
    parent: Option<&str>,
) -> Outcome {
    let (kind, table) = (T::KIND, T::table(region));
    let known = |name: &str| if name == kind.id_filter { Some(kind.id_field) } else { path_of(T::FILTERS, name) };
    let filters = Filter::parse_all(params, known)?;
    let page_size = page_size(kind, params, !ids.is_empty())?;
    let after = match params.get("NextToken").filter(|token| !token.is_empty()) {
        None => String::new(),
        Some(token) => match hex::decode(token).ok().and_then(|id| String::from_utf8(id).ok()) {
            Some(id) if id.starts_with(kind.prefix) => id,
            _ => return refuse("InvalidPaginationToken", "The pagination token is invalid."),
        },
    };
    ids.iter().try_for_each(|id| table.get(id).map(drop))?;

    let exact = |name: &str| filters.iter().find(|filter| filter.name == name && filter.globs.is_empty());
    let inside = |parent: &str| table.inside(parent).map(|(id, _)| id);
    let narrowed: Option<BTreeSet<&String>> = if !ids.is_empty() {
        Some(ids.iter().collect())
    } else if let Some(parent) = parent {
        Some(inside(parent).collect())
    } else if let Some(filter) = exact(kind.id_filter) {
        Some(filter.exact.iter().filter(|id| table.find(id).is_some()).collect())
    } else {
        exact(T::PARENT_FILTER).map(|filter| filter.exact.iter().flat_map(|parent| inside(parent)).collect())
    };
    let mut candidates: Box<dyn Iterator<Item = &String>> = match narrowed {
        Some(ids) => Box::new(ids.into_iter().filter(|id| **id > after)),
        None => Box::new(table.ids_after(&after)),
    };
    // Like AWS, cut the page before filtering, so that a page can be short or empty and still have a token.
    let page: Vec<&String> = candidates.by_ref().take(page_size).collect();
    let token = candidates.next().and(page.last()).map(hex::encode);
    let items = page
        .into_iter()
        .filter(|id| filters.iter().all(|filter| filter.accepts_tags(region.tags.get(*id))))
        .map(|id| region.show::<T>(id))
        .filter(|shown| filters.iter().all(|filter| filter.accepts_fields(shown)));
    Ok([(kind.set, items.collect()), ("nextToken", Value::from(token))].into_iter().collect())
}

fn page_size(kind: &Kind, params: &Params, has_ids: bool) -> Outcome<usize> {
    let (Some(asked), Some((least, most))) = (params.number("MaxResults")?, kind.page) else { return Ok(usize::MAX) };
    if has_ids && [&kinds::INSTANCE, &kinds::INTERFACE].contains(&kind) {
        let message = format!("The parameter {} cannot be used with the parameter maxResults", kind.set);
        return refuse("InvalidParameterCombination", message);
    }
    match usize::try_from(asked) {
        Ok(size) if (least..=most).contains(&size) => Ok(size),
        _ => invalid(format!(
            "Value ( {asked} ) for parameter maxResults is invalid. Expecting a value from {least} to {most}."
        )),
    }
}
