//! Public keys, for signed URLs and cookies.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_public_key",
    example: Example {
        needs: &[],
        input: |given| {
            let key = rcgen::KeyPair::generate().map(|pair| pair.public_key_pem()).unwrap_or_default();
            json!({"PublicKeyConfig": {"CallerReference": given.name, "Name": given.name, "EncodedKey": key}})
        },
    },
    embedded: Rules {
        make: write,
        change: write,
        delete: |scene, key, input| version::release(scene, key, input, IN_USE),
        ..config::RULES
    },
    ..configured! {
        noun: "PublicKey",
        arn: "public-key",
        missing: Refusal { code: "NoSuchPublicKey", message: "The specified public key does not exist." },
        list: "ListPublicKeys",
        items: "PublicKeyList.Items",
    }
};

const TAKEN: Refusal = Refusal { code: "PublicKeyAlreadyExists", message: "The specified public key already exists." };
const IN_USE: Refusal =
    Refusal { code: "PublicKeyInUse", message: "The Cloudfront public key is currently associated with a key group." };

fn write(scene: &mut Scene, key: &mut Record, input: &Value) -> Outcome<()> {
    config::write(scene, key, input, |scene, purpose| new_id(scene, 'K', purpose))?;
    let pem = format!("{}\n", key.text("PublicKeyConfig.EncodedKey").trim_end());
    if !pem.contains("-----BEGIN PUBLIC KEY-----") {
        return invalid("Your request contains empty/invalid/out of limits RSA Encoded Key");
    }
    key.fields["PublicKeyConfig"]["EncodedKey"] = pem.into();
    let differs = |old: &Record| ["Name", "EncodedKey"].iter().any(|at| config::of(old)[at] != config::of(key)[at]);
    if scene.find(&KIND, &key.id).is_some_and(differs) {
        return refuse(
            "CannotChangeImmutablePublicKeyFields",
            "You cannot modify encoded material and name of a public key once created.",
        );
    }
    ["Name", "CallerReference"].into_iter().try_for_each(|member| config::unique(scene, key, member, TAKEN))
}
