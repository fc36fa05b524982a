//! Web ACLs.

use super::*;

pub static KIND: Kind = Kind {
    name: "wafv2_web_acl",
    service: "wafv2",
    id: Id {
        named: Naming::Found(|value, _| entity::references(value, WORD)),
        of_reference: Some(|reference, place| entity::id_of(reference, place, WORD)),
        ..entity::ID
    },
    create: Create { actions: &["CreateWebACL"], ..entity::CREATE },
    read: Read { action: "GetWebACL", ..entity::READ },
    list: List { action: "ListWebACLs", at: "WebACLs", ..entity::LIST },
    tags: Some(entity::TAGS),
    changes: &["UpdateWebACL"],
    lookups: &["ListResourcesForWebACL"],
    parts: &[logging::PART],
    uses: rules::USES,
    users: association::USERS,
    delete: Delete { actions: &["DeleteWebACL"], ..entity::DELETE },
    monthly_usd: 5.0,
    example: Example {
        needs: &[],
        input: |given| path::merged(rules::example(given), &json!({"DefaultAction": {"Allow": {}}})),
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change: |scene, acl, input| entity::replace(scene, acl, input, &[SPREADING]).and_then(|()| check(scene, acl)),
        show: |_, acl| entity::shown(acl, "WebACL"),
        ..entity::RULES
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("wafv2_web_acl", 100);
pub static PROPAGATION: Timing = Timing::seconds("wafv2_web_acl_propagation", 30);
/// The field that is true until a new one can be associated.
pub(super) const SPREADING: &str = "isSpreading";
const WORD: &str = "webacl";
const MOST_CAPACITY: u64 = 5_000;

fn make(scene: &mut Scene, acl: &mut Record, _: &Value) -> Outcome<()> {
    check(scene, acl)?;
    entity::begin(scene, acl, WORD)?;
    acl.fields[SPREADING] = true.into();
    scene.after(scene.duration(&PROPAGATION), acl, |_, acl| acl.fields[SPREADING] = false.into());
    Ok(())
}

fn check(scene: &Scene, acl: &mut Record) -> Outcome<()> {
    rules::exactly_one(&acl.fields["DefaultAction"], "DEFAULT_ACTION")?;
    rules::settle(scene, acl, WORD)?;
    let needed = capacity::of(scene, &acl.fields);
    if needed > MOST_CAPACITY {
        return invalid("You exceeded the capacity limit for a rule group or web ACL.", "WEB_ACL", needed);
    }
    acl.set(json!({"Capacity": needed, "ManagedByFirewallManager": false}));
    Ok(())
}
