//! Calls that a real account refuses unless `--allow` names them, whatever resource they are about.

use chaos_core::cloud::Call;

use super::request::Decoded;

/// Those whose reply would give a tool credentials that work outside the gateway, by signing name.
/// Reads of secrets that the user stored are not here: a provider needs them to refresh its state.
#[rustfmt::skip]
const CREDENTIAL_CALLS: &[(&str, &[&str])] = &[
    ("account-access", &["GetRoleCredentials"]),
    ("acm", &["GetAcmeExternalAccountBindingCredentials"]),
    ("amplifybackend", &["GetToken"]),
    ("athena", &["GetSessionEndpoint"]),
    ("awsssoportal", &["GetRoleCredentials"]),
    ("bedrock-agentcore", &["GetWorkloadAccessToken*", "GetResourceApiKey", "GetResource*Token"]),
    ("cloudwatch", &["GetSpaceCredentialsForOrganization", "GetSpaceDataAccess"]),
    ("codeartifact", &["GetAuthorizationToken"]),
    ("codepipeline", &["GetJobDetails", "GetThirdPartyJobDetails", "PollForJobs"]),
    ("cognito-identity", &["GetCredentialsForIdentity", "GetOpenIdToken*"]),
    ("cognito-idp", &["GetTokensFromRefreshToken", "GetClientToken", "GetDerivedToken", "AdminInitiateAuth"]),
    ("connect", &["GetFederationToken"]),
    ("datazone", &["GetEnvironmentCredentials", "GetIamPortalLoginUrl"]),
    ("deadline", &["Assume*"]),
    ("ecr", &["GetAuthorizationToken"]),
    ("ecr-public", &["GetAuthorizationToken"]),
    ("eks-auth", &["AssumeRoleForPodIdentity"]),
    ("elasticmapreduce", &["GetClusterSessionCredentials", "GetSessionEndpoint", "Get*PresignedURL"]),
    ("emr-containers", &["GetManagedEndpointSessionCredentials"]),
    ("emr-serverless", &["GetSessionEndpoint"]),
    ("gamelift", &["GetComputeAccess", "GetComputeAuthToken", "GetInstanceAccess", "RequestUploadCredentials"]),
    ("glue", &["GetSessionEndpoint"]),
    ("iam", &["CreateAccessKey", "CreateLoginProfile", "CreateServiceSpecificCredential", "ResetServiceSpecificCredential"]),
    ("lakeformation", &["GetTemporary*Credentials", "AssumeDecoratedRoleWithSAML"]),
    ("license-manager", &["GetAccessToken"]),
    ("lightsail", &["GetInstanceAccessDetails", "CreateBucketAccessKey"]),
    ("redshift", &["GetClusterCredentials*", "GetIdentityCenterAuthToken"]),
    ("redshift-serverless", &["GetCredentials", "GetIdentityCenterAuthToken"]),
    ("s3", &["CreateSession", "GetBucketSession", "GetDataAccess"]),
    ("s3express", &["CreateSession", "GET"]),
    ("ssm", &["GetAccessToken"]),
];

/// What the gateway knows of STS. It swaps the keys in the replies of the first three.
const HARMLESS_STS: [&str; 6] = [
    "AssumeRole",
    "GetSessionToken",
    "GetFederationToken",
    "GetCallerIdentity",
    "GetAccessKeyInfo",
    "DecodeAuthorizationMessage",
];

/// What the call would do, if it is one of them.
pub fn of(call: &Call, decoded: &Decoded) -> Option<&'static str> {
    let mut declared = decoded.service().into_iter().flat_map(|service| service.dangers);
    let danger = declared.find(|danger| call.matches(danger.action) && (danger.when)(decoded.input(), &decoded.place));
    if call.service == "ec2" {
        return chaos_aws_services::ec2::actions::danger_of(&call.action);
    }
    hands_out_credentials(call).then_some("hand real credentials to the tool").or(danger.map(|danger| danger.would))
}

fn hands_out_credentials(call: &Call) -> bool {
    let listed = CREDENTIAL_CALLS.iter().filter(|(service, _)| *service == call.service).flat_map(|(_, calls)| *calls);
    call.service == "sts" && !HARMLESS_STS.contains(&call.action.as_str())
        || listed.into_iter().any(|pattern| call.matches(pattern))
}
