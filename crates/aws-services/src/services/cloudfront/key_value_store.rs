//! Key-value stores for functions. Calls name one by its name, and its ARN has an id in place of that.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_key_value_store",
    service: "cloudfront",
    scope: Scope::Account,
    id: Id {
        named: Naming::At(&["Name", "KeyValueStore.Name"]),
        arn: "cloudfront::{account}:key-value-store/{id}",
        input: |it| json!({"Name": it.id}),
        stamp_at: Some("KeyValueStore.Id"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateKeyValueStore"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read {
        action: "DescribeKeyValueStore",
        missing: Refusal { code: "EntityNotFound", message: "The specified KeyValueStore does not exist." },
        ..Read::PLAIN
    },
    list: List { action: "ListKeyValueStores", at: "KeyValueStoreList.Items", ..List::PLAIN },
    changes: &["UpdateKeyValueStore"],
    delete: Delete { actions: &["DeleteKeyValueStore"], input: Some(version::quoting), ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"Name": given.name}) },
    embedded: Rules {
        make,
        change: |scene, store, input| version::check(store, input).map(|()| version::renew(scene, store)),
        delete: |scene, store, input| version::release(scene, store, input, IN_USE),
        show: |_, store| path::merged(store.fields.clone(), &json!({"KeyValueStore": store.fields})),
        resolve: |scene, id| scene.all(&KIND).find(|store| store.text("Id") == id).map(|store| store.id.clone()),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static PROVISION: Timing = Timing::seconds("cloudfront_key_value_store_create", 15);
const TAKEN: Refusal = Refusal { code: "EntityAlreadyExists", message: "The Key Value Store already exists." };
const IN_USE: Refusal = Refusal {
    code: "CannotDeleteEntityWhileInUse",
    message: "Cannot delete KeyValueStore {id} because it is associated with a function",
};

fn make(scene: &mut Scene, store: &mut Record, _: &Value) -> Outcome<()> {
    let id = scene.uuid(&format!("store {}", store.id));
    store.set(json!({"Id": id, "ARN": scene.place.arn(KIND.id.arn, &id), "Status": "PROVISIONING"}));
    version::renew(scene, store);
    scene.after(scene.duration(&PROVISION), store, |_, store| store.set(json!({"Status": "READY"})));
    Ok(())
}
