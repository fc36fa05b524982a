//! Custom domain names and their mappings: another view of those that the first version keeps.

use super::v1::domain_name::{self as kept, KIND as KEPT};
use super::v1::mapping;
use super::*;

pub static KIND: Kind = Kind {
    name: "apigatewayv2_domain_name",
    service: "apigatewayv2",
    id: Id {
        named: Naming::At(&["DomainName", "ResourceArn"]),
        arn: kept::ARN,
        input: |it| json!({"DomainName": it.id}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateDomainName"], repeat: |_, _| Repeat::Conflict(kept::TAKEN), ..Create::PLAIN },
    read: Read { action: "GetDomainName", missing: kept::MISSING, ..Read::PLAIN },
    list: List { action: "GetDomainNames", at: "Items", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateApiMapping", "UpdateDomainName"],
    lookups: &["GetTags"],
    parts: &[MAPPING],
    uses: &[Use { kind: "acm_certificate", named: Naming::At(&["DomainNameConfigurations.CertificateArn"]) }],
    delete: Delete { actions: &["DeleteDomainName"], ..Delete::PLAIN },
    example: Example {
        needs: &[CERTIFICATE],
        input: |given| {
            let endpoint = json!({"CertificateArn": given.arn(CERTIFICATE), "EndpointType": "REGIONAL"});
            json!({"DomainName": format!("{}.example.org", given.name), "DomainNameConfigurations": [endpoint]})
        },
    },
    embedded: Rules {
        handlers: &[
            ("CreateDomainName", create),
            ("GetDomainName", |scene, input| Ok(shown(named(scene, input)?))),
            ("GetDomainNames", |scene, _| Ok(json!({"Items": scene.all(&KEPT).map(shown).collect::<Value>()}))),
            ("UpdateDomainName", update),
            ("DeleteDomainName", |scene, input| {
                scene.call("apigateway:DeleteDomainName", &json!({"domainName": input["DomainName"]}))
            }),
            ("CreateApiMapping", create_mapping),
            ("GetApiMapping", |scene, input| Ok(shown_mapping(find_mapping(scene, input)?))),
            ("GetApiMappings", |scene, input| {
                Ok(
                    json!({"Items": entry::all(named(scene, input)?, &mapping::PART).map(shown_mapping).collect::<Value>()}),
                )
            }),
            ("UpdateApiMapping", update_mapping),
            ("DeleteApiMapping", |scene, input| {
                let found = find_mapping(scene, input)?.clone();
                scene.call("apigateway:DeleteBasePathMapping", &found)
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const NO_MAPPING: Refusal = not_found("Invalid API mapping identifier specified {key}");
const MAPPING: Part = Part {
    name: "apigatewayv2_api_mapping",
    key: Some("ApiMappingId"),
    put: "CreateApiMapping",
    get: Some("GetApiMapping"),
    list: Some(("GetApiMappings", "Items")),
    remove: Some("DeleteApiMapping"),
    absent: Absent::Refused(NO_MAPPING),
    ..Part::PLAIN
};

fn named<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    scene.named(&KEPT, &input["DomainName"])
}

fn shown(domain: &Record) -> Value {
    let (own, trust) = (&domain.fields, &domain.fields["mutualTlsAuthentication"]);
    let [certificate, host, zone] = match kept::is_regional(domain) {
        true => ["regionalCertificateArn", "regionalDomainName", "regionalHostedZoneId"],
        false => ["certificateArn", "distributionDomainName", "distributionHostedZoneId"],
    };
    let endpoint = json!({
        "CertificateArn": own[certificate], "ApiGatewayDomainName": own[host], "HostedZoneId": own[zone],
        "EndpointType": own["endpointConfiguration"]["types"][0], "IpAddressType": own["endpointConfiguration"]["ipAddressType"],
        "DomainNameStatus": own["domainNameStatus"], "SecurityPolicy": own["securityPolicy"],
        "OwnershipVerificationCertificateArn": own["ownershipVerificationCertificateArn"],
    });
    let trust = path::text(trust, "truststoreUri")
        .map(|uri| json!({"TruststoreUri": uri, "TruststoreVersion": trust["truststoreVersion"]}));
    json!({
        "DomainName": domain.id, "DomainNameArn": own["domainNameArn"], "DomainNameConfigurations": [endpoint],
        "ApiMappingSelectionExpression": "$request.basepath", "MutualTlsAuthentication": trust, "Tags": domain.tags,
        "RoutingMode": domain.text("routingMode").replace("BASE_PATH", "API"),
    })
}

/// The members that an input sets, in the first version's words.
fn as_kept(input: &Value) -> Value {
    let (endpoint, trust) = (&input["DomainNameConfigurations"][0], &input["MutualTlsAuthentication"]);
    let addresses = endpoint["IpAddressType"].as_str().unwrap_or("ipv4");
    without_nulls(json!({
        "domainName": input["DomainName"], "tags": input["Tags"], "regionalCertificateArn": endpoint["CertificateArn"],
        "securityPolicy": endpoint["SecurityPolicy"],
        "ownershipVerificationCertificateArn": endpoint["OwnershipVerificationCertificateArn"],
        "endpointConfiguration": endpoint.is_object().then(|| json!({"types": ["REGIONAL"], "ipAddressType": addresses})),
        "routingMode": input["RoutingMode"].as_str().map(|mode| mode.replace("API", "BASE_PATH")),
        "mutualTlsAuthentication": trust.is_object().then(|| {
            without_nulls(json!({"truststoreUri": trust["TruststoreUri"], "truststoreVersion": trust["TruststoreVersion"]}))
        }),
    }))
}

fn without_nulls(fields: Value) -> Value {
    names(&fields).filter(|name| !fields[name].is_null()).map(|name| (name.clone(), fields[name].clone())).collect()
}

fn create(scene: &mut Scene, input: &Value) -> Outcome {
    if input["DomainNameConfigurations"][0]["EndpointType"] == "EDGE" {
        return invalid("EDGE endpoint type is not supported for APIGatewayV2 domainName");
    }
    scene.call("apigateway:CreateDomainName", &as_kept(input))?;
    Ok(shown(named(scene, input)?))
}

fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut domain, mut changes) = (named(scene, input)?.clone(), as_kept(input));
    default_to(&mut changes["mutualTlsAuthentication"], domain.fields["mutualTlsAuthentication"].clone());
    domain.set(changes);
    kept::update(scene, &mut domain)?;
    let reply = shown(&domain);
    scene.put(domain);
    Ok(reply)
}

fn find_mapping<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Value> {
    let (domain, id) = (named(scene, input)?, text(input, "ApiMappingId"));
    entry::all(domain, &mapping::PART)
        .find(|own| own["id"] == id)
        .ok_or_else(|| NO_MAPPING.about(&scene.target(domain), id))
}

fn shown_mapping(own: &Value) -> Value {
    let key = text(own, "basePath").replace(mapping::NO_PATH, "");
    json!({"ApiMappingId": own["id"], "ApiId": own["restApiId"], "Stage": own["stage"], "ApiMappingKey": key})
}

fn as_kept_mapping(input: &Value) -> Value {
    without_nulls(json!({
        "domainName": input["DomainName"], "restApiId": input["ApiId"], "stage": input["Stage"], "basePath": input["ApiMappingKey"],
    }))
}

fn create_mapping(scene: &mut Scene, input: &Value) -> Outcome {
    let domain = named(scene, input)?.clone();
    Ok(shown_mapping(&mapping::replace(scene, domain, "", as_kept_mapping(input))?))
}

fn update_mapping(scene: &mut Scene, input: &Value) -> Outcome {
    let (domain, old) = (named(scene, input)?.clone(), find_mapping(scene, input)?.clone());
    let changed = path::merged(old.clone(), &as_kept_mapping(input));
    Ok(shown_mapping(&mapping::replace(scene, domain, text(&old, "basePath"), changed)?))
}
