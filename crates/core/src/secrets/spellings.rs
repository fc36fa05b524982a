//! The ways in which a tool may print a value.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// What bash's `printf %q` puts a backslash before.
const SHELL_SYNTAX: &str = " !\"$&'()*,;<>?[\\]^`{|}";
/// A shorter line of a secret, such as a brace, tells nothing.
const SHORTEST_LINE: usize = 4;

/// The value as it is, escaped for the usual formats, and line by line.
pub fn of(value: &str) -> Vec<String> {
    let in_json = json(value);
    let in_url = utf8_percent_encode(value, RESERVED_IN_URLS).to_string();
    let in_xml = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let whole = [
        value.into(),
        json(&in_json),
        // Go and Python each escape more than JSON asks for.
        as_code_points(&in_json, |c| "<>&".contains(c)),
        as_code_points(&in_json, |c| !c.is_ascii()),
        in_json.replace("${", "$${").replace("%{", "%%{"),
        in_json,
        form_urlencoded::byte_serialize(value.as_bytes()).collect(),
        in_url.replace("%20", "+"),
        in_url.replace("%2F", "/"),
        in_url,
        in_xml.replace('"', "&quot;").replace('\'', "&apos;"),
        in_xml,
        value.replace('\'', r"'\''"),
        value.replace('\'', r#"'"'"'"#),
        with_backslashes(value, SHELL_SYNTAX),
        with_backslashes(value, "\"$`\\"),
        with_backslashes(value, "'\\").replace('\n', r"\n"),
        shlex::try_quote(value).ok().filter(|quoted| !quoted.contains(value)).unwrap_or(value.into()).into(),
        BASE64_STANDARD_NO_PAD.encode(value),
    ];
    let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE);
    whole.into_iter().chain(lines.map(String::from)).unique().collect()
}

fn json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}

fn as_code_points(text: &str, is_escaped: fn(char) -> bool) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match is_escaped(c) {
            true => escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
            false => escaped.push(c),
        }
    }
    escaped
}

fn with_backslashes(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}
