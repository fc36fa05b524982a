//! Aliases: names for keys. They take no tags.

use super::state::{self, State};
use super::*;

pub static KIND: Kind = Kind {
    name: "kms_alias",
    service: "kms",
    id: Id {
        named: Naming::At(&["AliasName"]),
        of_reference: Some(|reference, place| KIND.id.of_plain(reference, place).filter(|id| id.starts_with(PREFIX))),
        arn: "kms:{region}:{account}:{id}",
        input: |it| json!({"AliasName": it.id}),
        stamp_at: Some("CreationDate"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateAlias"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read {
        action: "ListAliases",
        input: Some(|_| json!({"Limit": 100})),
        at: "Aliases",
        missing: Refusal { code: "NotFoundException", message: "Alias {arn} is not found." },
        ..Read::PLAIN
    },
    list: List {
        action: "ListAliases",
        at: "Aliases",
        keeps: |alias, _| !alias["AliasName"].as_str().is_some_and(|name| name.starts_with(managed::PREFIX)),
        ..List::PLAIN
    },
    changes: &["UpdateAlias"],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["TargetKeyId"]) }],
    delete: Delete { actions: &["DeleteAlias"], ..Delete::PLAIN },
    example: Example {
        needs: &["kms_key"],
        input: |given| json!({"AliasName": format!("{PREFIX}{}", given.name), "TargetKeyId": given.id("kms_key")}),
    },
    embedded: Rules {
        make,
        change,
        show,
        handlers: &[
            ("CreateAlias", usual_if_own),
            ("UpdateAlias", usual_if_own),
            ("DeleteAlias", usual_if_own),
            ("ListAliases", list),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub(super) const PREFIX: &str = "alias/";
const TAKEN: Refusal =
    Refusal { code: "AlreadyExistsException", message: "An alias with the name {arn} already exists" };
pub static QUOTA: Quota = Quota {
    name: "kms_aliases_per_key",
    usual: 50,
    code: "LimitExceededException",
    message: "A key can have at most {limit} aliases.",
};

pub(super) fn of_key<'a>(scene: &'a Scene, key: &'a str) -> impl Iterator<Item = &'a Record> {
    scene.all(&KIND).filter(move |alias| alias.text("TargetKeyId") == key)
}

fn usual_if_own(scene: &mut Scene, input: &Value) -> Outcome {
    match input["AliasName"].as_str().unwrap_or_default() {
        name if !name.starts_with(PREFIX) => invalid(r#"Alias must start with the prefix "alias/"."#),
        name if name.starts_with(managed::PREFIX) => refuse("NotAuthorizedException", ""),
        name if name.contains(':') => {
            refuse("InvalidAliasNameException", format!("{name} contains invalid characters"))
        }
        _ => usual(scene, input),
    }
}

fn make(scene: &mut Scene, alias: &mut Record, input: &Value) -> Outcome<()> {
    alias.fields["CreationDate"] = scene.timestamp().into();
    point(scene, alias, input).map(drop)
}

fn change(scene: &mut Scene, alias: &mut Record, input: &Value) -> Outcome<()> {
    let new = point(scene, alias, input)?;
    let purpose = |key: &Record| (key.text("KeyUsage").to_owned(), key.text("KeySpec") == spec::SYMMETRIC);
    if scene.find(&key::KIND, &alias.id).is_some_and(|old| purpose(old) != purpose(&new)) {
        return invalid(format!("Alias {} cannot be moved to a key of another type or key usage.", alias.id));
    }
    Ok(())
}

/// Returns the key that it now stands for.
fn point(scene: &Scene, alias: &mut Record, input: &Value) -> Outcome<Record> {
    if input["TargetKeyId"].as_str().is_some_and(|target| target.contains(PREFIX)) {
        return invalid("Aliases must refer to keys. Not aliases");
    }
    let key = state::changeable(scene, &json!({"KeyId": input["TargetKeyId"]}))?;
    state::require(scene, &key, State::UNDELETED)?;
    scene.within_quota(&QUOTA, of_key(scene, &key.id).filter(|other| other.id != alias.id).count())?;
    alias.set(json!({"TargetKeyId": key.id, "LastUpdatedDate": scene.timestamp()}));
    Ok(key)
}

fn show(scene: &Scene, alias: &Record) -> Value {
    let names = json!({"AliasName": alias.id, "AliasArn": scene.arn(alias)});
    let is_unused = scene.find(&key::KIND, alias.text("TargetKeyId")).is_some_and(managed::is_dormant);
    if is_unused { names } else { path::merged(names, &alias.fields) }
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let key = (!input["KeyId"].is_null()).then(|| state::named(scene, input)).transpose()?;
    let is_asked = |alias: &&Record| key.as_ref().is_none_or(|key| alias.text("TargetKeyId") == key.id);
    Ok(json!({"Aliases": Value::from_iter(scene.all(&KIND).filter(is_asked).map(|alias| scene.show(alias)))}))
}
