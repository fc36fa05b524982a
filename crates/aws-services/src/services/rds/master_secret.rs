//! The master password: checked and forgotten, or kept by RDS in a secret that goes with its database.

use super::engine::Engine;
use super::*;
use crate::services::secretsmanager::secret;

pub fn check(scene: &mut Scene, database: &mut Record, input: &Value) -> Outcome<()> {
    let is_managed = database.fields["ManageMasterUserPassword"] == true;
    if is_managed {
        let asked = database.fields["MasterUserSecretKmsKeyId"].clone();
        database.fields["secret_key"] = key(scene, &asked, "secretsmanager", database::BAD_KEY)?.into();
    }
    let rule = match input["MasterUserPassword"].as_str() {
        Some(_) if is_managed => {
            return bad_value(
                "MasterUserPassword and ManageMasterUserPassword are mutually exclusive. Specify only one of these parameters.",
            );
        }
        None if !is_managed && !database.fields["MasterUserSecret"].is_null() => {
            return bad_value("You must specify MasterUserPassword when you turn off ManageMasterUserPassword.");
        }
        Some(password) if password.len() < 8 => " because it is shorter than 8 characters.",
        Some(password) if password.chars().any(|own| !own.is_ascii_graphic() || "/@\"".contains(own)) => {
            ". Only printable ASCII characters besides '/', '@', '\"', ' ' may be used."
        }
        _ => return Ok(()),
    };
    bad_value(format!("The parameter MasterUserPassword is not a valid password{rule}"))
}

/// For a database that starts empty.
pub fn require_credentials(database: &Record, input: &Value) -> Outcome<()> {
    let user = database.text("MasterUsername");
    let blank = |member| bad_value(format!("The parameter {member} must be provided and must not be blank."));
    if user.is_empty() {
        return blank("MasterUsername");
    }
    if user == "rdsadmin" || Engine::of(database).is("postgres") && ["admin", "user"].contains(&user) {
        return bad_value(format!("MasterUsername {user} cannot be used as it is a reserved word used by the engine"));
    }
    let is_without =
        input["ManageMasterUserPassword"] == true || input["MasterUserAuthenticationType"] == "iam-db-auth";
    if input["MasterUserPassword"].is_null() && !is_without { blank("MasterUserPassword") } else { Ok(()) }
}

/// Makes or removes the secret, as the fields now ask. It starts with its database's tags.
pub fn settle(scene: &mut Scene, database: &mut Record) {
    if database.fields["ManageMasterUserPassword"] != true {
        return remove(scene, database);
    }
    if !database.fields["MasterUserSecret"].is_null() {
        return;
    }
    let (noun, tag) = if *database.kind == cluster::KIND { ("cluster", "DBCluster") } else { ("db", "DBInstance") };
    let (name, arn) = (format!("rds!{noun}-{}", scene.uuid(&database.id)), scene.arn(database));
    let value = json!({"username": database.text("MasterUsername"), "password": scene.word(&name, 28)});
    // Callers cannot use the `!` in its name, so it is made under another and then moved.
    let draft = name.replace('!', "-");
    let input = json!({
        "Name": draft, "SecretString": value.to_string(), "ClientRequestToken": scene.uuid(&name),
        "KmsKeyId": database.fields["MasterUserSecretKmsKeyId"],
        "Description": format!("The secret associated with the primary RDS database: {arn}"),
    });
    _ = scene.call("secretsmanager:CreateSecret", &input);
    let Some(mut made) = scene.remove(&secret::KIND, &draft) else { return };
    let own_arn = made.text("ARN").replace(&draft, &name);
    made.set(json!({
        "Name": name, "ARN": own_arn, "OwningService": "rds", "RotationEnabled": true,
        "RotationRules": {"AutomaticallyAfterDays": 7},
    }));
    (made.id, made.tags) = (name, database.tags.clone());
    made.tags
        .extend([(format!("aws:rds:primary{tag}Arn"), arn), ("aws:secretsmanager:owningService".into(), "rds".into())]);
    scene.put(made);
    database.fields["MasterUserSecret"] =
        json!({"SecretArn": own_arn, "SecretStatus": "active", "KmsKeyId": database.fields["secret_key"]});
}

pub fn remove(scene: &mut Scene, database: &mut Record) {
    if let Some(name) = secret::KIND.id.of(database.text("MasterUserSecret.SecretArn"), &scene.place) {
        scene.remove(&secret::KIND, &name);
    }
    database.fields["MasterUserSecret"] = Value::Null;
}
