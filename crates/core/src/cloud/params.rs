//! A call's parameters under their wire names, such as `Filter.1.Value.2`.

use std::collections::BTreeMap;
use std::ops::Bound;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::secrets;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Params(BTreeMap<String, String>);

impl Params {
    pub fn decode(form: &[u8]) -> Self {
        form_urlencoded::parse(form).collect()
    }

    pub fn encode(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(self.iter()).finish()
    }

    /// Flattens nested JSON into dotted names, counting lists from 1.
    pub fn flatten(value: &Value) -> Self {
        fn walk(name: &str, value: &Value, into: &mut Params) {
            let child = |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
            match value {
                Value::Null => {}
                Value::Object(fields) => fields.iter().for_each(|(key, field)| walk(&child(key), field, into)),
                Value::Array(items) => {
                    (1..).zip(items).for_each(|(index, item)| walk(&child(&format!("{index}")), item, into));
                }
                scalar => into.set(name, text::plain(scalar)),
            }
        }
        let mut params = Self::default();
        walk("", value, &mut params);
        params
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn owned(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name).map(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn set(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.0.insert(name.into(), value.into());
    }

    pub fn remove(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Everything under `name.N`, as N, the rest of the name, and the value.
    fn members<'a>(&'a self, name: &str) -> impl Iterator<Item = (u32, &'a str, &'a str)> + use<'a> {
        let prefix = format!("{name}.");
        let from = self.0.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        from.map_while(move |(key, value)| Some((key.strip_prefix(&prefix)?, value))).filter_map(|(rest, value)| {
            let (index, rest) = rest.split_once('.').unwrap_or((rest, ""));
            Some((index.parse().ok()?, rest, value.as_str()))
        })
    }

    /// The values of `name.1`, `name.2` and so on, in order.
    pub fn list(&self, name: &str) -> Vec<&str> {
        let items = self.members(name).filter(|(_, rest, _)| rest.is_empty());
        items.map(|(index, _, value)| (index, value)).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    pub fn owned_list(&self, name: &str) -> Vec<String> {
        self.list(name).into_iter().map(String::from).collect()
    }

    /// The structures `name.1.*`, `name.2.*` and so on, by their number.
    pub fn numbered(&self, name: &str) -> BTreeMap<u32, Params> {
        let mut groups = BTreeMap::<u32, Params>::new();
        self.members(name).for_each(|(index, rest, value)| groups.entry(index).or_default().set(rest, value));
        groups
    }

    pub fn groups(&self, name: &str) -> Vec<Params> {
        self.numbered(name).into_values().collect()
    }

    /// The members of the structure `name`, without that prefix.
    pub fn under(&self, name: &str) -> Params {
        self.iter().filter_map(|(key, value)| Some((key.strip_prefix(name)?.strip_prefix('.')?, value))).collect()
    }

    /// The values of `name`, whatever list numbers stand in their keys: `A.B` also finds `A.1.B.2`.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.iter().filter(move |(key, _)| *key == name || unnumbered(key) == name).map(|(_, value)| value)
    }

    /// A copy that is fit for the journal.
    pub fn redacted(&self) -> Self {
        // A tag, or a filter on one, has its name in a parameter beside its value.
        let label = |name: &str| {
            let (entry, _) = name.rsplit_once(".Value")?;
            self.get(&format!("{entry}.Key")).or_else(|| self.get(&format!("{entry}.Name")))
        };
        let shown = |name: &str, value: &str| match [name]
            .into_iter()
            .chain(label(name))
            .find(|name| secrets::names_a_secret(name))
        {
            Some(name) => {
                // The cloud may repeat it in an error.
                secrets::note_in_passing(name, &value.into());
                secrets::MASK.into()
            }
            None => text::shorten(&secrets::scrub(value), 300),
        };
        self.iter().take(500).map(|(name, value)| (secrets::scrub(name), shown(name, value))).collect()
    }
}

/// `Filter.1.Value.2` as `Filter.Value`.
pub fn unnumbered(name: &str) -> String {
    name.split('.').filter(|part| part.parse::<u32>().is_err()).collect::<Vec<_>>().join(".")
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Params {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn lists_are_ordered_by_number_and_ignore_look_alikes() {
        let params = Params::decode(b"Id.10=c&Id.2=b&Id.1=a&Ids.1=x&Id.x=y&Id.99999999999=z&F.1.V.1=q+%26");
        assert_eq!(params.list("Id"), ["a", "b", "c"]);
        assert_eq!(params.groups("F")[0].list("V"), ["q &"]);
        assert_eq!(params.all("F.V").collect::<Vec<_>>(), ["q &"]);
    }

    #[test]
    fn secrets_are_redacted() {
        let params = Params::decode(b"UserData=x&ClientToken=t&properties.adminPassword=p").redacted();
        assert_eq!(params.encode(), "ClientToken=t&UserData=***&properties.adminPassword=***");
    }

    #[test]
    fn a_tag_is_redacted_by_its_key_and_a_secret_before_it_is_cut() {
        secrets::remember(&"secret-across-the-cut".into());
        let (tags, padding) = ("Tag.1.Key=db_pass&Tag.1.Value=p&Tag.2.Key=Name&Tag.2.Value=n", "x".repeat(290));
        let params = Params::decode(format!("{tags}&Text={padding}secret-across-the-cut").as_bytes()).redacted();
        assert_eq!(params.encode(), format!("{}&Text={padding}***", tags.replace("=p&", "=***&")));
    }

    proptest! {
        #![proptest_config(chaos_testing::seeded(2000))]
        #[test]
        fn any_form_decodes_and_survives_a_round_trip(form in "([A-C]|[0-9.]{1,12}|[=&+%]|%[0-9a-f]{2}|é){0,24}") {
            let params = Params::decode(form.as_bytes());
            prop_assert!(params.list("A").len() <= params.groups("A").len());
            prop_assert_eq!(Params::decode(params.encode().as_bytes()), params);
        }
    }
}
