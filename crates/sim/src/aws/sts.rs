//! STS: who is calling, and roles.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use chaos_aws_services::Outcome;
use chaos_aws_services::ec2::Required;
use chaos_core::cloud::{ApiError, Params};
use chaos_core::random::random_word;
use serde_json::json;

pub const ACTIONS: [&str; 2] = ["GetCallerIdentity", "AssumeRole"];

pub struct Sts {
    account: String,
    /// By access key.
    roles: HashMap<String, RoleSession>,
}

struct RoleSession {
    secret: String,
    arn: String,
}

impl Sts {
    pub fn of(account: &str) -> Self {
        Self { account: account.into(), roles: Default::default() }
    }

    pub fn secret(&self, key: &str) -> Option<&str> {
        self.roles.get(key).map(|role| role.secret.as_str())
    }

    /// The ARN of whoever has this access key.
    pub fn caller(&self, key: &str) -> String {
        self.roles
            .get(key)
            .map_or_else(|| format!("arn:aws:iam::{}:user/embedded", self.account), |role| role.arn.clone())
    }

    pub fn perform(&mut self, action: &str, params: &Params, caller: &str, seed: u64) -> Outcome {
        match action {
            "GetCallerIdentity" => {
                Ok(json!({"Arn": self.caller(caller), "UserId": format!("AIDA{seed:017X}"), "Account": self.account}))
            }
            "AssumeRole" => self.assume_role(params),
            _ => Err(ApiError::not_modelled(format!("the action sts:{action}"))),
        }
    }

    /// Every role exists, and trusts every caller.
    fn assume_role(&mut self, params: &Params) -> Outcome {
        let (role, name) = (params.required("RoleArn")?, params.required("RoleSessionName")?);
        let arn =
            format!("arn:aws:sts::{}:assumed-role/{}/{name}", self.account, role.rsplit('/').next().unwrap_or(role));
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
