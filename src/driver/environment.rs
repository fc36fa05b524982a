//! A child's environment: the user's, less every way to a real cloud, plus the way to the gateway.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use chaos_suite::is_cloud_credential;

/// No update checks, prompts or instance metadata.
pub const QUIET: [(&str, &str); 7] = [
    ("CHECKPOINT_DISABLE", "1"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("AWS_PAGER", ""),
    ("TF_IN_AUTOMATION", "1"),
    ("TF_INPUT", "0"),
    ("PULUMI_SKIP_UPDATE_CHECK", "true"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

/// Prefixes of variables that hold cloud credentials, lead to them, or would redirect calls or state.
const WITHHELD: [&str; 24] = [
    "AWS_",
    "AMAZON_",
    "EC2_",
    "BOTO_",
    "ARM_",
    "AZURE_",
    "MSI_",
    "IDENTITY_",
    "GOOGLE_",
    "CLOUDSDK_",
    "ACTIONS_ID_TOKEN_",
    "SYSTEM_ACCESSTOKEN",
    "SYSTEM_OIDCREQUESTURI",
    "CI_JOB_JWT",
    "TFC_",
    "TF_AWS_",
    "TF_CLI_ARGS",
    "TF_DATA_DIR",
    "TF_WORKSPACE",
    "TF_REATTACH_PROVIDERS",
    "TF_LOG_PATH",
    "PULUMI_ACCESS_TOKEN",
    "PULUMI_OPTION_",
    "PULUMI_CONFIG",
];
/// Settings among those that only tune how the tool behaves, which a user may well want tested.
const HARMLESS: [&str; 5] = [
    "AWS_MAX_ATTEMPTS",
    "AWS_RETRY_MODE",
    "AWS_NEW_RETRIES_2026",
    "ARM_SKIP_PROVIDER_REGISTRATION",
    "ARM_RESOURCE_PROVIDER_REGISTRATIONS",
];

/// Where what only saves time is kept between runs.
pub fn cache() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("chaos"))
}

/// The user's settings that change how a tool meets faults.
pub fn tuning() -> [Option<String>; 5] {
    HARMLESS.map(|name| std::env::var(name).ok())
}

pub fn inherited() -> Vec<(OsString, OsString)> {
    let all: Vec<(OsString, OsString)> = std::env::vars_os().collect();
    let name_of = |name: &OsString| name.to_string_lossy().to_uppercase();
    let is_key = |name: &str| is_cloud_credential(name) || name == "AWS_ACCESS_KEY_ID";
    let keys: Vec<String> = all
        .iter()
        .filter(|(name, value)| is_key(&name_of(name)) && value.len() >= 8)
        .map(|(_, value)| value.to_string_lossy().into())
        .collect();
    let is_passed_on = |(name, value): &(OsString, OsString)| {
        let name = name_of(name);
        let is_withheld = WITHHELD.iter().any(|prefix| name.starts_with(prefix)) && !HARMLESS.contains(&name.as_str());
        // A key may have been copied into another variable, such as TF_VAR_secret_key.
        !is_withheld && !name.ends_with("_PROXY") && !keys.iter().any(|key| value.to_string_lossy().contains(key))
    };
    all.iter().filter(|variable| is_passed_on(variable)).cloned().collect()
}

/// Sends everything through the gateway. The files that this names are written into `folder`.
pub fn routing(gateway: SocketAddr, authority: &str, folder: &Path) -> Result<Vec<(OsString, OsString)>> {
    let file = |name: &str, content: &str| {
        std::fs::write(folder.join(name), content).map(|()| folder.join(name).into_os_string())
    };
    // Downloads are tunnelled and not opened, so the usual roots are needed too.
    let mut roots = authority.to_owned();
    for root in chaos_core::transport::trusted_roots()? {
        let lines: Vec<String> = root.chunks(48).map(|line| BASE64_STANDARD.encode(line)).collect();
        roots += &format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"));
    }
    let groups: [(&[&str], OsString); 6] = [
        (&["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"], format!("http://{gateway}").into()),
        // Plugins talk gRPC to their engine on loopback.
        (&["no_grpc_proxy"], "127.0.0.1,localhost".into()),
        (&["AWS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"], file("gateway.pem", authority)?),
        (&["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"], file("roots.pem", &roots)?),
        (&["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"], file("empty", "")?),
        (&["AZURE_CONFIG_DIR"], folder.join("azure").into()),
    ];
    Ok(groups.iter().flat_map(|(names, value)| names.iter().map(|name| (name.into(), value.clone()))).collect())
}

/// A temporary folder inside `folder`, so that what a killed tool leaves there goes with it. Plugins put sockets
/// there, so there is none where its path would be too long for one.
pub fn temporary(folder: &Path) -> Result<Option<(&'static str, PathBuf)>> {
    std::fs::create_dir_all(folder.join("tmp"))?;
    Ok((folder.as_os_str().len() < 70).then(|| ("TMPDIR", folder.join("tmp"))))
}
