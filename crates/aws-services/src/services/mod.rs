//! The covered services, a folder each.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::catalogue::{Kind, Role, Service};

/// Declares a folder's kinds, each the `KIND` of a file of its own, and lists them in `KINDS`.
macro_rules! kinds {
    ($($file:ident,)+) => {
        $(pub mod $file;)+
        static KINDS: &[&Kind] = &[$(&$file::KIND),+];
    };
}

macro_rules! services {
    ($($folder:ident,)+) => {
        $(pub mod $folder;)+
        pub static ALL: &[&Service] = &[$(&$folder::SERVICE),+];
    };
}

services! {
    acm,
    apigateway,
    apigatewayv2,
    appautoscaling,
    autoscaling,
    backup,
    cloudfront,
    cloudwatch,
    codebuild,
    cognito_idp,
    dynamodb,
    ecr,
    ecs,
    efs,
    eks,
    elasticache,
    elbv2,
    events,
    firehose,
    iam,
    kms,
    lambda,
    logs,
    rds,
    route53,
    s3,
    s3control,
    scheduler,
    secretsmanager,
    ses,
    sesv2,
    sns,
    sqs,
    ssm,
    stepfunctions,
    wafv2,
}

mod hosted;

/// What each service's files need.
mod prelude {
    pub(super) use serde_json::{Value, json};

    pub(super) use crate::catalogue::*;
    pub(super) use crate::store::*;
    pub(super) use crate::{Outcome, path};
}

pub fn named(id: &str) -> Option<&'static Service> {
    ALL.iter().copied().find(|service| service.id == id)
}

pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    ALL.iter().flat_map(|service| service.kinds).copied()
}

pub fn kind_named(name: &str) -> Option<&'static Kind> {
    kinds().find(|kind| kind.name == name)
}

pub type Roles = &'static [(&'static Kind, Role)];

/// The kinds that declare an action, each with what it does to them.
pub fn roles(service: &str, action: &str) -> Roles {
    type ByAction = HashMap<&'static str, Vec<(&'static Kind, Role)>>;
    static DECLARED: LazyLock<HashMap<&str, ByAction>> = LazyLock::new(|| {
        let mut declared = HashMap::<_, ByAction>::new();
        for (kind, (action, role)) in kinds().flat_map(|kind| kind.actions().into_iter().map(move |own| (kind, own))) {
            let (service, action) = kind.qualified(action);
            declared.entry(service).or_default().entry(action).or_default().push((kind, role));
        }
        declared
    });
    DECLARED.get(service).and_then(|actions| actions.get(action)).map_or(&[], Vec::as_slice)
}

/// Whether an action of any service changes nothing. Where the catalogue is silent, AWS's naming rules decide.
pub fn is_read(service: &str, action: &str) -> bool {
    match (named(service), roles(service, action)) {
        (Some(service), _) if service.false_reads.contains(&action) => false,
        (Some(service), _) if service.reads.contains(&action) => true,
        (_, []) => crate::ec2::actions::is_read(action),
        (_, roles) => roles.iter().all(|(_, role)| role.is_read()),
    }
}
