//! STS: who is calling, and roles.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use super::prelude::*;
use crate::text::random_word;

pub const ACTIONS: [&str; 2] = ["GetCallerIdentity", "AssumeRole"];

#[derive(Default)]
pub struct Sts {
    /// By access key.
    roles: HashMap<String, RoleSession>,
}

struct RoleSession {
    secret: String,
    arn: String,
}

impl Sts {
    pub fn secret(&self, key: &str) -> Option<&str> {
        self.roles.get(key).map(|role| role.secret.as_str())
    }

    pub fn perform(&mut self, action: &str, params: &Params, caller: &str, seed: u64) -> Outcome {
        match action {
            "GetCallerIdentity" => {
                let arn = self
                    .roles
                    .get(caller)
                    .map_or(format!("arn:aws:iam::{ACCOUNT}:user/embedded"), |role| role.arn.clone());
                Ok(json!({"Arn": arn, "UserId": format!("AIDA{seed:017X}"), "Account": ACCOUNT}))
            }
            "AssumeRole" => self.assume_role(params),
            _ => Err(ApiError::not_modelled(format!("the action sts:{action}"))),
        }
    }

    /// Every role exists, and trusts every caller.
    fn assume_role(&mut self, params: &Params) -> Outcome {
        let (role, name) = (params.required("RoleArn")?, params.required("RoleSessionName")?);
        let arn = format!("arn:aws:sts::{ACCOUNT}:assumed-role/{}/{name}", role.rsplit('/').next().unwrap_or(role));
        let (key, secret) = (format!("ASIA{}", random_word(16).to_uppercase()), random_word(40));
        let lifetime = params.number("DurationSeconds")?.unwrap_or(3600).clamp(900, 43_200).unsigned_abs();
        let expiry = humantime::format_rfc3339_seconds(SystemTime::now() + Duration::from_secs(lifetime)).to_string();
        let reply = json!({
            "Credentials": {"AccessKeyId": key, "SecretAccessKey": secret, "SessionToken": random_word(64), "Expiration": expiry},
            "AssumedRoleUser": {"Arn": arn, "AssumedRoleId": format!("AROAEMBEDDEDCLOUDROLE:{name}")},
        });
        self.roles.insert(key, RoleSession { secret, arn });
        Ok(reply)
    }
}
