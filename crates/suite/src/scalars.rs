//! The suite language's small values, each read in the forms that people write.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use chaos_core::clock::FOREVER;
use chaos_core::text::{plain, suggest};

/// Implements serde and the schema for a type with `parse(&str) -> Result<Self, String>` and `Display`.
/// In an error, what follows a line break is the hint.
macro_rules! scalar {
    ($name:ident, $schema:tt) => {
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match Value::deserialize(deserializer)? {
                    Value::Array(_) | Value::Object(_) => Err(D::Error::custom("expected a single value here")),
                    scalar => Self::parse(&plain(&scalar)).map_err(D::Error::custom),
                }
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

/// Text, which may be written as a number or a boolean.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(pub String);

impl Text {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(Self(text.into()))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

scalar!(Text, {"type": ["string", "number", "boolean"]});

/// A length of time, or `never`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

impl Span {
    pub fn parse(text: &str) -> Result<Self, String> {
        const HINT: &str = "write a number with a unit, such as `90s`, `1m30s` or `1.5h`";
        match humantime::parse_duration(text) {
            _ if text == "never" => Ok(Self(FOREVER)),
            Ok(_) if text.trim_end().ends_with('M') => {
                Err(format!("`{text}` would mean months\nfor minutes, write a small `m`"))
            }
            Ok(duration) => Ok(Self(duration.min(FOREVER))),
            Err(_) if text.parse::<f64>().is_ok() => Err(format!("the duration `{text}` has no unit\n{HINT}")),
            Err(_) => Err(format!("`{text}` is not a duration\n{HINT}")),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == FOREVER { f.write_str("never") } else { humantime::format_duration(self.0).fmt(f) }
    }
}

scalar!(Span, {"type": ["string", "integer"], "description": "A duration such as 90s, 1m30s or 1.5h, or `never`"});

/// An expected number: exact, or a range with both ends included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    least: usize,
    most: usize,
}

impl Count {
    pub fn exactly(number: usize) -> Self {
        Self { least: number, most: number }
    }

    pub fn admits(self, number: usize) -> bool {
        (self.least..=self.most).contains(&number)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        let end = |end: &str, open: usize| if end.trim().is_empty() { Some(open) } else { end.trim().parse().ok() };
        match end(least, 0).zip(end(most, usize::MAX)) {
            Some((least, most)) if least <= most && !text.is_empty() => Ok(Self { least, most }),
            _ => Err(format!("`{text}` is not a count\nwrite a whole number, or a range such as \"0..1\" or \"2..\"")),
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { least, most } if least == most => write!(f, "{least}"),
            Self { least, most: usize::MAX } => write!(f, "{least}.."),
            Self { least, most } => write!(f, "{least}..{most}"),
        }
    }
}

scalar!(Count, {"type": ["integer", "string"], "pattern": "^\\d*(\\.\\.\\d*)?$", "description": "A number, or a range such as 0..1"});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Times {
    Exactly(u64),
    Always,
}

impl Times {
    fn parse(text: &str) -> Result<Self, String> {
        match text.parse() {
            _ if text == "always" => Ok(Self::Always),
            Ok(times @ 1..) => Ok(Self::Exactly(times)),
            _ => Err(format!("`{text}` is not a number of times\nwrite a whole number from 1, or `always`")),
        }
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(times) => write!(f, "{times}"),
            Self::Always => f.write_str("always"),
        }
    }
}

scalar!(Times, {"type": ["integer", "string"], "pattern": "^(\\d+|always)$"});

#[derive(Clone, Debug)]
pub struct Pattern(regex::Regex);

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        regex::Regex::new(text).map(Self).map_err(|error| {
            let cause = error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
            format!("`{text}` is not a regular expression: {cause}\nput a backslash before ( ) [ ] {{ }} + * ? to match them")
        })
    }

    /// Tools wrap their messages, so the text is also tried as one line. It may have been scrubbed, too.
    pub fn finds(&self, text: &str) -> bool {
        let finds = |pattern: &Self| pattern.0.is_match(text) || pattern.0.is_match(&chaos_core::text::one_line(text));
        finds(self) || finds(&self.redacted())
    }

    /// The pattern that finds the same in text whose secrets are masked.
    pub fn redacted(&self) -> Self {
        let mask = regex::escape(chaos_core::secrets::MASK);
        match chaos_core::secrets::masked(self.0.as_str(), &mask) {
            Cow::Borrowed(_) => self.clone(),
            Cow::Owned(masked) => Self::parse(&masked).or_else(|_| Self::parse(&mask)).unwrap_or(self.clone()),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str())
    }
}

scalar!(Pattern, {"type": ["string", "number"], "description": "A regular expression"});

/// What an interrupt sends to the tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    #[default]
    Int,
    IntTwice,
    Term,
    Kill,
}

impl Signal {
    fn parse(text: &str) -> Result<Self, String> {
        let name = text.to_lowercase().replace('-', "_");
        let name = name.strip_prefix("sig").unwrap_or(&name);
        let choices = <Self as strum::VariantNames>::VARIANTS.iter().copied();
        name.parse().map_err(|_| format!("unknown signal `{text}`\n{}", suggest(name, choices)))
    }

    pub fn unix_name(self) -> &'static str {
        match self {
            Self::Int => "SIGINT",
            Self::IntTwice => "two SIGINTs",
            Self::Term => "SIGTERM",
            Self::Kill => "SIGKILL",
        }
    }
}

scalar!(Signal, {"enum": ["int", "int_twice", "term", "kill", "INT", "TERM", "KILL", "SIGINT", "SIGTERM", "SIGKILL"]});

/// A map that may be shortened to the text of its main key.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Short<T>(pub T);

pub trait HasMainKey {
    const MAIN_KEY: &'static str;
}

impl<T> Deref for Short<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'de, T: Deserialize<'de> + HasMainKey> Deserialize<'de> for Short<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de> + HasMainKey> Visitor<'de> for Either<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a map, or just its `{}`", T::MAIN_KEY)
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
                T::deserialize(serde_json::json!({T::MAIN_KEY: text})).map_err(E::custom)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(Either(PhantomData)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for Short<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Short{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<T>()]})
    }
}
