//! What the program that is generated from `resources` needs besides the CLI.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;

/// Where the user's own plugins are.
pub fn plugin_folder() -> Option<PathBuf> {
    let home = std::env::var_os("PULUMI_HOME").map(PathBuf::from);
    home.or(std::env::home_dir().map(|home| home.join(".pulumi"))).map(|home| home.join("plugins"))
}

pub fn may_download_plugins() -> bool {
    std::env::var_os("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION").is_none()
}

/// Pulumi looks on PATH, beside its own executable, and among the installed plugins.
fn plugin(name: &str, remedy: &str) -> Result<String> {
    let executable = format!("pulumi-{name}");
    let bundled =
        which::which("pulumi").ok().and_then(|cli| Some(cli.canonicalize().ok()?.with_file_name(&executable)));
    let found = which::which(&executable).ok().or(bundled.filter(|path| path.is_file()));
    let folders = plugin_folder().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let versions = folders
        .filter(|entry| entry.path().is_dir())
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_prefix(name)?.strip_prefix("-v")?.to_owned()));
    let found = found.map(|path| path.display().to_string()).into_iter().chain(versions).join(", ");
    ensure!(!found.is_empty(), "{remedy}");
    Ok(found)
}

pub fn aws_plugin() -> Result<String> {
    plugin("resource-aws", "Pulumi's AWS plugin is not installed; run `pulumi plugin install resource aws`")
}

pub fn language_host() -> Result<String> {
    plugin(
        "language-python",
        "`pulumi-language-python` is missing; install the whole of Pulumi from https://www.pulumi.com/docs/install/",
    )
}

pub async fn python_sdk() -> Result<String> {
    let script = "import importlib.metadata as m; m.version('pulumi'); print('pulumi-aws', m.version('pulumi-aws'))";
    let remedy = "`resources` suites need Pulumi's Python SDK; run `pip install pulumi pulumi-aws`";
    let python = std::env::var("PULUMI_PYTHON_CMD").unwrap_or("python3".into());
    crate::driver::version_of(&python, &["-c", script], remedy).await.map_err(|_| anyhow!(remedy))
}

/// Names all that is missing. A plugin is large, and is downloaded only for someone who has asked for Pulumi.
pub async fn for_resources(was_named: bool) -> Result<()> {
    let plugin = if was_named && may_download_plugins() { None } else { aws_plugin().err() };
    let missing = [language_host().err(), python_sdk().await.err(), plugin].into_iter().flatten().join("\n");
    ensure!(missing.is_empty(), missing);
    Ok(())
}
