//! A user's access keys, SSH keys and password. None of them opens anything on the embedded cloud.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use md5::{Digest, Md5};

use super::*;

pub static ACCESS_KEYS: Quota =
    quota("iam_access_keys_per_user", 2, "Cannot exceed quota for AccessKeysPerUser: {limit}");
pub static SSH_KEYS: Quota = quota("iam_ssh_keys_per_user", 5, "Cannot exceed quota for SSHPublicKeysPerUser: {limit}");

/// A sort of key. IAM chooses each one's id, so a create that is sent again makes a second.
pub(super) struct Key {
    /// Where the list's reply has them, and what they are kept under in the user's record.
    pub list_at: &'static str,
    id_at: &'static str,
    id_prefix: &'static str,
    date_at: &'static str,
    noun: &'static str,
    quota: &'static Quota,
}

pub(super) static ACCESS_KEY: Key = Key {
    list_at: "AccessKeyMetadata",
    id_at: "AccessKeyId",
    id_prefix: "AKIA",
    date_at: "CreateDate",
    noun: "Access Key",
    quota: &ACCESS_KEYS,
};
pub(super) static SSH_KEY: Key = Key {
    list_at: "SSHPublicKeys",
    id_at: "SSHPublicKeyId",
    id_prefix: "APKA",
    date_at: "UploadDate",
    noun: "Public Key",
    quota: &SSH_KEYS,
};

impl Key {
    fn add(&self, scene: &mut Scene, input: &Value, fields: Value) -> Outcome {
        let user = scene.named(&user::KIND, input)?;
        scene.within_quota(self.quota, user.entries(self.list_at).count())?;
        let name = user.id.clone();
        let id = format!("{}{}", self.id_prefix, scene.word(&format!("key of {name}"), 16));
        let own = json!({"UserName": name, self.id_at: id, "Status": "Active", self.date_at: scene.timestamp()});
        let key = path::merged(own, &fields);
        scene.named_mut(&user::KIND, input)?.entries_mut(self.list_at).insert(id, key.clone());
        Ok(key)
    }

    fn named<'a>(&self, scene: &'a mut Scene, input: &Value) -> Outcome<&'a mut Value> {
        let (keys, id) = (scene.named_mut(&user::KIND, input)?.entries_mut(self.list_at), text(input, self.id_at));
        keys.get_mut(id).ok_or_else(|| refusal(MISSING, format!("The {} with id {id} cannot be found.", self.noun)))
    }

    pub fn update(&self, scene: &mut Scene, input: &Value) -> Outcome {
        self.named(scene, input)?["Status"] = input["Status"].clone();
        Ok(json!({}))
    }

    pub fn delete(&self, scene: &mut Scene, input: &Value) -> Outcome {
        self.named(scene, input)?;
        scene.named_mut(&user::KIND, input)?.entries_mut(self.list_at).remove(text(input, self.id_at));
        Ok(json!({}))
    }

    pub fn list(&self, scene: &Scene, input: &Value) -> Outcome {
        let user = scene.named(&user::KIND, input)?;
        let keys = user.entries(self.list_at).map(|(_, key)| path::merged(key.clone(), &json!({"UserName": user.id})));
        Ok(json!({self.list_at: keys.collect::<Value>()}))
    }
}

pub(super) fn create_access_key(scene: &mut Scene, input: &Value) -> Outcome {
    let mut key = ACCESS_KEY.add(scene, input, json!({}))?;
    key["SecretAccessKey"] = scene.word(text(&key, "AccessKeyId"), 40).into();
    Ok(json!({"AccessKey": key}))
}

pub(super) fn upload_ssh_key(scene: &mut Scene, input: &Value) -> Outcome {
    // A key of 2048 bits, with its type and exponent.
    const LEAST_BYTES: usize = 277;
    let (user, body) = (scene.named(&user::KIND, input)?, text(input, "SSHPublicKeyBody"));
    if body.starts_with("-----BEGIN") {
        return not_modelled("SSH keys in PEM format");
    }
    let Some(("ssh-rsa", encoded)) = body.split_whitespace().next_tuple() else {
        return refuse("UnrecognizedPublicKeyEncoding", "The public key must be in ssh-rsa or PEM format.");
    };
    let Some(blob) = BASE64_STANDARD.decode(encoded).ok().filter(|blob| blob.len() >= LEAST_BYTES) else {
        return refuse("InvalidPublicKey", "The public key is malformed, or shorter than 2048 bits.");
    };
    let fingerprint = Md5::digest(blob).iter().map(|byte| format!("{byte:02x}")).join(":");
    if user.entries(SSH_KEY.list_at).any(|(_, key)| key["Fingerprint"] == fingerprint) {
        return refuse("DuplicateSSHPublicKey", "The user already has this public key.");
    }
    let fields = json!({"Fingerprint": fingerprint, "SSHPublicKeyBody": format!("ssh-rsa {encoded}")});
    Ok(json!({"SSHPublicKey": SSH_KEY.add(scene, input, fields)?}))
}

pub(super) fn get_ssh_key(scene: &mut Scene, input: &Value) -> Outcome {
    let key = SSH_KEY.named(scene, input)?;
    if input["Encoding"] == "PEM" { not_modelled("SSH keys in PEM format") } else { Ok(json!({"SSHPublicKey": key})) }
}

/// The user's field with its login profile. The password is not kept.
pub(super) const LOGIN: &str = "Login";

pub(super) fn login<'a>(scene: &'a mut Scene, input: &Value) -> Outcome<&'a mut Value> {
    let Record { id, fields, .. } = scene.named_mut(&user::KIND, input)?;
    let profile = fields.get_mut(LOGIN).filter(|profile| !profile.is_null());
    profile.ok_or_else(|| refusal(MISSING, format!("Login Profile for User {id} cannot be found.")))
}

pub(super) fn create_login(scene: &mut Scene, input: &Value) -> Outcome {
    let name = scene.named(&user::KIND, input)?.id.clone();
    if login(scene, input).is_ok() {
        return refuse(TAKEN, format!("Login Profile for user {name} already exists."));
    }
    account::check_password(scene, text(input, "Password"))?;
    let must_reset = input["PasswordResetRequired"] == true;
    let profile = json!({"UserName": name, "CreateDate": scene.timestamp(), "PasswordResetRequired": must_reset});
    scene.named_mut(&user::KIND, input)?.fields[LOGIN] = profile.clone();
    Ok(json!({"LoginProfile": profile}))
}

pub(super) fn update_login(scene: &mut Scene, input: &Value) -> Outcome {
    input["Password"].as_str().map_or(Ok(()), |password| account::check_password(scene, password))?;
    let profile = login(scene, input)?;
    if let Some(must_reset) = input.get("PasswordResetRequired") {
        profile["PasswordResetRequired"] = must_reset.clone();
    }
    Ok(json!({}))
}
