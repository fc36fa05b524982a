//! Groups of public keys, which a distribution trusts.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_key_group",
    uses: &[Use { kind: "cloudfront_public_key", named: Naming::At(&["KeyGroup.KeyGroupConfig.Items"]) }],
    example: Example {
        needs: &["cloudfront_public_key"],
        input: |given| json!({"KeyGroupConfig": {"Name": given.name, "Items": [given.id("cloudfront_public_key")]}}),
    },
    embedded: Rules {
        make: write,
        change: write,
        delete: |scene, group, input| version::release(scene, group, input, IN_USE),
        ..config::RULES
    },
    ..configured! {
        noun: "KeyGroup",
        arn: "key-group",
        missing: Refusal { code: "NoSuchResource", message: "The specified key group does not exist." },
        list: "ListKeyGroups",
        items: "KeyGroupList.Items",
    }
};

const TAKEN: Refusal = Refusal { code: "KeyGroupAlreadyExists", message: "A key group with this name already exists." };
const IN_USE: Refusal = Refusal { code: "ResourceInUse", message: "Cannot delete this resource because it is in use." };
const MOST_KEYS: usize = 5;

fn write(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    config::write(scene, group, input, config::uuid)?;
    let keys = path::texts(config::of(group), "Items");
    if keys.is_empty() || keys.iter().any(|key| scene.find(&public_key::KIND, key).is_none()) {
        return invalid("The specified public key does not exist.");
    }
    if keys.len() > MOST_KEYS {
        return refuse("TooManyPublicKeysInKeyGroup", format!("A key group can have at most {MOST_KEYS} public keys."));
    }
    config::unique(scene, group, "Name", TAKEN)
}
