//! A pool's app clients. AWS chooses the id, so a repeated create makes a twin, which goes with the pool.

use super::*;

pub(super) const PART: Part = Part {
    name: "cognito_user_pool_client",
    key: Some("ClientId"),
    put: "CreateUserPoolClient",
    get: Some("DescribeUserPoolClient"),
    list: Some(("ListUserPoolClients", "UserPoolClients")),
    remove: Some("DeleteUserPoolClient"),
    absent: Absent::Refused(not_found("User pool client {key} does not exist.")),
    check,
};

pub static QUOTA: Quota = Quota {
    name: "cognito_clients_per_user_pool",
    usual: 1_000,
    code: "LimitExceededException",
    message: "The user pool has reached its limit of {limit} app clients.",
};
const STANDARD_SCOPES: [&str; 5] = ["aws.cognito.signin.user.admin", "email", "openid", "phone", "profile"];
const HOUR: u64 = 3_600;
const DAY: u64 = 24 * HOUR;

pub(super) fn create(scene: &mut Scene, input: &Value) -> Outcome {
    scene.within_quota(&QUOTA, scene.named(&pool::KIND, input)?.entries(PART.name).count())?;
    let (mut client, purpose) = (input.clone(), format!("app client {}", input["ClientName"]));
    client["ClientId"] = scene.word(&purpose, 26).to_lowercase().into();
    if input["GenerateSecret"] == true {
        client["ClientSecret"] = scene.word(&purpose, 52).to_lowercase().into();
    }
    usual(scene, &client)
}

pub(super) fn update(scene: &mut Scene, input: &Value) -> Outcome {
    entry::replace(scene, input, &PART, &["ClientName", "ClientSecret"])
}

fn check(scene: &mut Scene, pool: &Record, client: &mut Value) -> Outcome<()> {
    check_oauth(pool, client)?;
    let is_known = |name: &String| name == "COGNITO" || pool.part(entry::PROVIDER.name, name).is_some();
    if let Some(name) = path::texts(client, "SupportedIdentityProviders").iter().find(|name| !is_known(name)) {
        return invalid(format!("The provider {name} does not exist for User Pool {}.", pool.id));
    }
    settle_lifetimes(client)?;
    let defaults = json!({
        "TokenValidityUnits": {}, "AllowedOAuthFlowsUserPoolClient": false, "EnableTokenRevocation": true,
        "EnablePropagateAdditionalUserContextData": false, "AuthSessionValidity": 3,
    });
    path::fill_in(client, "", defaults);
    entry::wrap(scene, client, "UserPoolClient");
    Ok(())
}

fn check_oauth(pool: &Record, client: &Value) -> Outcome<()> {
    let [flows, scopes] = ["AllowedOAuthFlows", "AllowedOAuthScopes"].map(|member| path::texts(client, member));
    let is_served = |scope: &str| {
        let (server, name) = scope.rsplit_once('/').unwrap_or_default();
        let served = pool.part(entry::SERVER.name, server).map(|server| path::texts(server, "Scopes.ScopeName"));
        served.is_some_and(|names| names.iter().any(|own| own == name))
    };
    if let Some(scope) = scopes.iter().find(|scope| !STANDARD_SCOPES.contains(&scope.as_str()) && !is_served(scope)) {
        return refuse("ScopeDoesNotExistException", format!("Invalid scope requested: {scope}"));
    }
    let (is_on, is_machine) =
        (client["AllowedOAuthFlowsUserPoolClient"] == true, flows.iter().any(|flow| flow == "client_credentials"));
    let flaw = if is_on && (flows.is_empty() || scopes.is_empty()) {
        "AllowedOAuthFlows and AllowedOAuthScopes are required if user pool client is allowed to use OAuth flows."
    } else if is_machine && flows.len() > 1 {
        "client_credentials flow can not be selected along with code flow or implicit flow."
    } else if is_machine && client["ClientSecret"].is_null() {
        "client_credentials flow can not be selected if client does not have a client secret."
    } else if is_on && !is_machine && path::texts(client, "CallbackURLs").is_empty() {
        return invalid("CallbackUrls can not be empty when code flow or implicit flow is selected");
    } else {
        return Ok(());
    };
    refuse("InvalidOAuthFlowException", flaw)
}

fn settle_lifetimes(client: &mut Value) -> Outcome<()> {
    let limits =
        [("AccessToken", HOUR, 300..=DAY), ("IdToken", HOUR, 300..=DAY), ("RefreshToken", DAY, HOUR..=3_650 * DAY)];
    for (token, usual_unit, range) in limits {
        let unit = match client["TokenValidityUnits"][token].as_str() {
            Some("seconds") => 1,
            Some("minutes") => 60,
            Some("hours") => HOUR,
            Some(_) => DAY,
            None => usual_unit,
        };
        let member = format!("{token}Validity");
        match client[&member].as_u64().filter(|count| *count > 0) {
            Some(count) if !range.contains(&count.saturating_mul(unit)) => {
                return invalid("Invalid range for token validity.");
            }
            None if token == "RefreshToken" => client[&member] = (30 * DAY / unit).into(),
            _ => {}
        }
    }
    Ok(())
}
