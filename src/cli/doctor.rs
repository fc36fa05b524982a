//! `chaos doctor`: what is usable here, and how to get the rest. Without `--cloud` it uses no network.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use url::Url;

use crate::driver::{Driver, pulumi_parts};
use crate::report::say;
use crate::runner::platform;
use chaos_hcl::CliConfig;

fn in_home(path: &str) -> Option<PathBuf> {
    std::env::home_dir().map(|home| home.join(path))
}

/// The versions of a provider in the user's mirrors and plugin cache.
fn local_providers(name: &str) -> Result<String> {
    let config = CliConfig::of_user().context("cannot read the CLI's settings")?;
    let named = config.mirrors.into_iter().chain(config.plugin_cache);
    let roots =
        named.chain(std::env::var_os("TF_PLUGIN_CACHE_DIR").map(PathBuf::from)).chain(in_home(".terraform.d/plugins"));
    let folders = roots
        .cartesian_product(["registry.terraform.io", "registry.opentofu.org"])
        .map(|(root, host)| root.join(host).join("hashicorp").join(name));
    let versions = folders
        .flat_map(std::fs::read_dir)
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let versions = versions.filter(|version| chaos_suite::is_version(version)).unique();
    let versions = versions
        .sorted_by_key(|version| version.split('.').map(|part| part.parse::<u32>().ok()).collect_vec())
        .join(", ");
    if versions.is_empty() {
        Err(anyhow!("none on disk; each run will download it, unless TF_PLUGIN_CACHE_DIR or a mirror is set"))
    } else {
        Ok(versions)
    }
}

/// Where credentials would come from, going by what is set.
fn credential_sources(cloud: &str) -> Result<String> {
    let (variables, files, remedy): (&[&str], &[&str], _) = match cloud {
        "aws" => (
            &[
                "AWS_ACCESS_KEY_ID",
                "AWS_PROFILE",
                "AWS_WEB_IDENTITY_TOKEN_FILE",
                "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
                "AWS_CONTAINER_CREDENTIALS_FULL_URI",
            ],
            &[".aws/credentials", ".aws/config"],
            "set AWS_PROFILE or run `aws configure`",
        ),
        _ => (
            &["AZURE_CLIENT_SECRET", "ARM_CLIENT_SECRET", "AZURE_FEDERATED_TOKEN_FILE"],
            &[".azure/azureProfile.json"],
            "run `az login`",
        ),
    };
    let set = variables.iter().filter(|name| std::env::var_os(name).is_some()).map(ToString::to_string);
    let found = set
        .chain(
            files.iter().filter(|file| in_home(file).is_some_and(|path| path.exists())).map(|file| format!("~/{file}")),
        )
        .join(", ");
    match found.is_empty() {
        true => Err(anyhow!("none found, and the embedded cloud needs none; for a real account, {remedy}")),
        false => Ok(format!("from {found}; `chaos doctor --cloud {cloud}` tries them")),
    }
}

pub async fn doctor(drivers: &[Arc<dyn Driver>], cloud: Option<&str>, endpoint: Option<Url>) -> Result<u8> {
    let mut checks = Vec::new();
    for driver in drivers {
        checks.push((format!("{} driver", driver.name()), driver.probe().await));
    }
    checks.extend(
        platform::ALL
            .iter()
            .map(|platform| (format!("{} provider", platform.provider), local_providers(platform.provider))),
    );
    checks.extend([
        ("Pulumi's AWS plugin".into(), pulumi_parts::aws_plugin()),
        ("Pulumi's Python host".into(), pulumi_parts::language_host()),
        ("Pulumi's Python SDK".into(), pulumi_parts::python_sdk().await),
    ]);
    let warp = crate::warp::obstacle().map_or(Ok("the providers' own timers can be skipped".into()), |obstacle| {
        Err(anyhow!("{obstacle}; the skip clock is used instead"))
    });
    checks.extend([("skip clock".into(), Ok("works everywhere".into())), ("warp clock".into(), warp)]);
    let mut code = 0;
    for platform in &platform::ALL {
        let result = match cloud == Some(platform.name) {
            true => (platform.connect)(None, endpoint.clone())
                .await
                .map(|account| format!("account {}", account.id))
                .inspect_err(|_| code = 1),
            false => credential_sources(platform.name),
        };
        checks.push((format!("{} credentials", platform.name), result));
    }
    let row = |(what, result): (String, Result<String>)| match result {
        Ok(found) => vec![what, "ok".into(), found],
        Err(remedy) => vec![what, "missing".into(), format!("{remedy:#}")],
    };
    say(&crate::report::table(&["what", "state", "details"], checks.into_iter().map(row)));
    Ok(code)
}
