//! Which real account, if any, the flags name.

use anyhow::{Context, Result, bail};

use super::args::CloudArgs;
use crate::runner::platform::{self, Account, Platform};

/// `None` for the embedded cloud.
pub fn real_platform(args: &CloudArgs) -> Result<Option<&'static Platform>> {
    let platform = args.cloud.as_deref().and_then(platform::named);
    if platform.is_none() && args.endpoint.is_some() {
        bail!("--endpoint redirects a real cloud's calls\nhint: add --cloud aws or --cloud azure");
    }
    Ok(platform)
}

/// Logs in, and makes sure that the credentials are for the account that was named.
pub async fn connect(platform: &Platform, args: &CloudArgs) -> Result<Account> {
    let named = args.account.clone().filter(|account| !account.is_empty());
    let named = named.context(
        "a real account must be named before anything is done to it\nhint: pass --account ID, or set CHAOS_ACCOUNT",
    )?;
    (platform.connect)(Some(named), args.endpoint.clone()).await
}
