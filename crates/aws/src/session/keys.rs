//! The throwaway keys that a scenario's tool signs with, and the real ones that they stand for.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use aws_credential_types::Credentials;
use chaos_core::cloud::Received;
use chaos_core::random::random_word;
use chaos_core::transport::header_text;
use parking_lot::Mutex;
use serde_json::Value;

use super::request::Decoded;
use crate::ec2::xml;
use crate::signing::{Authorization, PAYLOAD_HASH};

/// STS calls whose replies hold real keys.
pub const KEY_MAKERS: [&str; 3] = ["AssumeRole", "GetSessionToken", "GetFederationToken"];

#[derive(Clone)]
pub struct Throwaway {
    pub key: String,
    pub secret: String,
    /// The role's real credentials, where this key stands for an assumed role.
    role: Option<Credentials>,
}

impl Throwaway {
    fn new(role: Option<Credentials>) -> Self {
        Self { key: format!("CHAOS{}", random_word(15).to_uppercase()), secret: random_word(40), role }
    }
}

pub struct Keyring {
    pub first: Throwaway,
    keys: Mutex<HashMap<String, Throwaway>>,
}

impl Keyring {
    pub fn new(is_embedded: bool) -> Self {
        // It opens nothing real, and a provider that runs on from one scenario into the next keeps it.
        static FOR_EMBEDDED: LazyLock<Throwaway> = LazyLock::new(|| Throwaway::new(None));
        let first = if is_embedded { FOR_EMBEDDED.clone() } else { Throwaway::new(None) };
        Self { keys: Mutex::new(HashMap::from([(first.key.clone(), first.clone())])), first }
    }

    pub fn role_of(&self, key: &str) -> Option<Credentials> {
        self.keys.lock().get(key)?.role.clone()
    }

    pub fn check_caller(&self, received: &Received) -> Result<(), String> {
        let Some(claim) = Authorization::of(&received.head) else {
            // A public download needs no credentials and is given none.
            let is_download = !received.call.write && !received.head.headers.contains_key("authorization");
            let is_open = is_download && Decoded::of(received).wire.protocol().is_rest();
            return if is_open { Ok(()) } else { Err("the call has no Signature Version 4".into()) };
        };
        let Some(secret) = self.keys.lock().get(claim.key).map(|key| key.secret.clone()) else {
            return Err("the call is signed with a key that chaos did not issue; remove `access_key`, \
                        `secret_key` and `profile` from the program, so that it uses the environment's"
                .into());
        };
        if !claim.is_signed_with(&secret, &received.head, received.body.bytes()) {
            return Err("the call's signature does not match the throwaway key that chaos issued".into());
        }
        if header_text(&received.head.headers, PAYLOAD_HASH).starts_with("STREAMING-AWS4") {
            return Err("an upload that signs each chunk cannot be signed again; use an unsigned payload".into());
        }
        Ok(())
    }

    /// Keeps the real keys in an STS reply, and gives a reply with a throwaway key that stands for them.
    pub fn swap(&self, content: &Value, body: &[u8]) -> Result<String> {
        let field = |name| xml::text(&content["Credentials"], name).with_context(|| format!("STS gave no {name}"));
        let (key, secret, token) = (field("AccessKeyId")?, field("SecretAccessKey")?, field("SessionToken")?);
        let throwaway = Throwaway::new(Some(Credentials::new(key, secret, Some(token), None, "role")));
        let swapped = xml::edited(body, |element| match element.tag_name().name() {
            name @ "AccessKeyId" => Some(xml::element(name, &throwaway.key)),
            name @ "SecretAccessKey" => Some(xml::element(name, &throwaway.secret)),
            name @ "SessionToken" => Some(xml::element(name, "chaos")),
            _ => None,
        });
        self.keys.lock().insert(throwaway.key.clone(), throwaway);
        swapped.context("the keys in STS's reply cannot be replaced")
    }
}
