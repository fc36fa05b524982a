//! The statements of the resource policy of a function, a version, an alias or a layer version.

use super::*;

/// On the embedded cloud it holds a list of statements for each qualifier.
pub const PART: Part = Part {
    name: "lambda_permission",
    key: Some("StatementId"),
    put: "AddPermission",
    get: Some("GetPolicy"),
    remove: Some("RemovePermission"),
    absent: Absent::Refused(NO_SUCH_RESOURCE),
    ..Part::PLAIN
};

/// Each member of the input that narrows a statement, with its operator and key.
const CONDITIONS: [(&str, &str, &str); 7] = [
    ("SourceAccount", "StringEquals", "AWS:SourceAccount"),
    ("PrincipalOrgID", "StringEquals", "aws:PrincipalOrgID"),
    ("OrganizationId", "StringEquals", "aws:PrincipalOrgID"),
    ("EventSourceToken", "StringEquals", "lambda:EventSourceToken"),
    ("FunctionUrlAuthType", "StringEquals", "lambda:FunctionUrlAuthType"),
    ("InvokedViaFunctionUrl", "Bool", "lambda:InvokedViaFunctionUrl"),
    ("SourceArn", "ArnLike", "AWS:SourceArn"),
];
const LARGEST_POLICY: usize = 20_480;

fn is_service(principal: &str) -> bool {
    [".amazonaws.com", ".amazonaws.com.cn", ".amazon.com"].iter().any(|domain| principal.ends_with(domain))
}

/// Whether the input grants something to anyone, to another account, or to a service on another account's behalf.
pub fn shares(input: &Value, place: &Place) -> bool {
    let [principal, account, source] =
        ["Principal", "SourceAccount", "SourceArn"].map(|member| input[member].as_str().unwrap_or_default());
    let grantee = match principal {
        _ if is_service(principal) => "",
        _ if principal.starts_with("arn:") => arn_part(principal, 4),
        _ => principal,
    };
    [grantee, account, arn_part(source, 4)].iter().any(|own| !own.is_empty() && *own != place.account)
}

/// Adds the input's statement to a list of them. Returns the new list and the statement as text.
pub fn with_statement(place: &Place, held: Option<&Value>, resource: &str, input: &Value) -> Outcome<(Value, String)> {
    let (mut statements, id) = (held.and_then(Value::as_array).cloned().unwrap_or_default(), PART.key_in(input));
    if statements.iter().any(|statement| statement["Sid"] == id) {
        let advice = "Please provide a new statement id, or remove the existing statement.";
        return refuse(CONFLICT, format!("The statement id ({id}) provided already exists. {advice}"));
    }
    let principal = match input["Principal"].as_str().unwrap_or_default() {
        "*" => json!("*"),
        service if is_service(service) => json!({"Service": service}),
        arn if arn.starts_with("arn:") => json!({"AWS": arn}),
        account if account.len() == 12 && account.parse::<u64>().is_ok() => {
            json!({"AWS": place.arn("iam::{id}:root", account)})
        }
        _ => return invalid("The provided principal was invalid. Please check the principal and try again."),
    };
    let mut statement =
        json!({"Sid": id, "Effect": "Allow", "Principal": principal, "Action": input["Action"], "Resource": resource});
    for (member, operator, key) in CONDITIONS.into_iter().filter(|(member, ..)| !input[member].is_null()) {
        statement["Condition"][operator][key] = chaos_core::text::plain(&input[member]).into();
    }
    let text = statement.to_string();
    statements.push(statement);
    let statements = Value::from(statements);
    let size = document(&statements).len();
    if size > LARGEST_POLICY {
        let message = format!("The final policy size ({size}) is bigger than the limit ({LARGEST_POLICY}).");
        return refuse("PolicyLengthExceededException", message);
    }
    Ok((statements, text))
}

pub fn without_statement(held: Option<&Value>, input: &Value) -> Outcome {
    let (statements, id) = (held.map(|held| path::items(held, "")).unwrap_or_default(), PART.key_in(input));
    if statements.is_empty() {
        return refuse(NOT_FOUND, "No policy is associated with the given resource.");
    }
    if statements.iter().all(|statement| statement["Sid"] != id) {
        return refuse(NOT_FOUND, format!("Statement {id} is not found in resource policy."));
    }
    Ok(statements.into_iter().filter(|statement| statement["Sid"] != id).cloned().collect())
}

fn document(statements: &Value) -> String {
    json!({"Version": "2012-10-17", "Id": "default", "Statement": statements}).to_string()
}

pub fn policy(held: Option<&Value>, revision: &Value) -> Outcome {
    match held.filter(|statements| !statements[0].is_null()) {
        Some(statements) => Ok(json!({"Policy": document(statements), "RevisionId": revision})),
        None => refuse(NOT_FOUND, NO_SUCH_RESOURCE.message),
    }
}

fn revision(named: &Qualified) -> &Value {
    &named.get(&alias::PART).or(named.version()).unwrap_or(&Value::Null)["RevisionId"]
}

pub fn add(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    if named.qualifier.as_deref() == Some(LATEST) {
        return invalid("We currently do not support adding policies for $LATEST.");
    }
    check_revision(input, revision(&named))?;
    let (statements, added) = with_statement(&scene.place, named.get(&PART), &named.arn(), input)?;
    named.set(scene, &PART, statements)?;
    Ok(json!({"Statement": added}))
}

pub fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    policy(named.get(&PART), revision(&named))
}

pub fn remove(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    check_revision(input, revision(&named))?;
    let statements = without_statement(named.get(&PART), input)?;
    named.set(scene, &PART, statements).map(|_| json!({}))
}
