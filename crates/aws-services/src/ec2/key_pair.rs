//! Key pairs. Their keys open nothing.

use itertools::Itertools;

use super::describe::describe_among;
use super::prelude::*;

pub static KEY_PAIR: Kind = Kind {
    name: "key_pair",
    prefix: "key",
    tag_type: "key-pair",
    stem: "KeyPair",
    describe: "DescribeKeyPairs",
    set: "keySet",
    id_field: "keyPairId",
    id_param: "KeyPairId",
    id_filter: "key-pair-id",
    not_found_code: "InvalidKeyPair.NotFound",
    noun: "key pair",
    page: None,
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&KEY_PAIR], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateKeyPair", Create(&KEY_PAIR, "keyPairId"), &[]),
    write("ImportKeyPair", Create(&KEY_PAIR, "keyPairId"), &[]),
    write("DeleteKeyPair", Delete, &["KeyPairId", "KeyName"]),
];

const ACTIONS: Actions =
    &[("CreateKeyPair", create), ("ImportKeyPair", import), ("DeleteKeyPair", delete), ("DescribeKeyPairs", list)];

#[derive(Clone, Debug)]
pub struct KeyPair {
    name: String,
    fingerprint: String,
    created: String,
}

impl Record for KeyPair {
    const KIND: &'static Kind = &KEY_PAIR;

    /// Indexes it by name.
    fn parent(&self) -> Option<&str> {
        Some(&self.name)
    }
}

impl Described for KeyPair {
    const PARENT_FILTER: &'static str = "key-name";
    const FILTERS: Filters = &[("key-name", "keyName"), ("fingerprint", "keyFingerprint")];

    fn table(region: &Region) -> &Table<Self> {
        &region.key_pairs
    }

    fn render(&self, id: &str, _: &Region) -> Value {
        json!({"keyPairId": id, "keyName": self.name, "keyFingerprint": self.fingerprint, "keyType": "rsa", "createTime": self.created})
    }
}

pub fn by_name(region: &Region, name: &str) -> Outcome<String> {
    region.key_pairs.ids_inside(name).pop().ok_or_else(|| KeyPair::KIND.not_found(name))
}

fn add(region: &mut Region, params: &Params) -> Outcome {
    let name = params.required("KeyName")?;
    if by_name(region, name).is_ok() {
        return refuse("InvalidKeyPair.Duplicate", "The keypair already exists");
    }
    region.within_quota(Quota::KeyPair, || region.key_pairs.len())?;
    let id = region.new_tagged(KeyPair::KIND, params);
    let fingerprint = region.random("fingerprint").to_be_bytes().iter().map(|byte| format!("{byte:02x}")).join(":");
    let reply = json!({"keyPairId": id, "keyName": name, "keyFingerprint": fingerprint});
    region.key_pairs.insert(&id, KeyPair { name: name.into(), fingerprint, created: region.date() });
    Ok(reply)
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let mut reply = add(region, params)?;
    reply["keyMaterial"] = "The embedded cloud makes no private keys.".into();
    Ok(reply)
}

fn import(region: &mut Region, params: &Params) -> Outcome {
    params.required("PublicKeyMaterial")?;
    add(region, params)
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = match params.get("KeyPairId") {
        Some(id) => region.key_pairs.get(id).map(|_| Some(id.to_owned()))?,
        None => by_name(region, params.required("KeyName")?).ok(),
    };
    if let Some(id) = &id {
        region.remove(|region| &mut region.key_pairs, id);
    }
    Ok(json!({"return": true, "keyPairId": id}))
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let mut ids = params.owned_list("KeyPairId");
    for name in params.list("KeyName") {
        ids.push(by_name(region, name)?);
    }
    describe_among::<KeyPair>(region, params, ids, None)
}
