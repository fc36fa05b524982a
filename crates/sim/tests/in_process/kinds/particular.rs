//! Both promises where a kind's example does not reach: second scopes, ties to other kinds, and what blocks a delete.

use chaos_aws_services::path::merged;

use super::*;

fn kind(name: &str) -> &'static Kind {
    services::kind_named(name).unwrap()
}

fn arn(it: &Resource) -> String {
    Target { kind: kind(&it.handle.kind), id: it.id(), place: &place(), description: &it.detail }.arn()
}

impl World {
    async fn accepts(&self, action: &str, input: Value) {
        assert_eq!(self.typed(action, &input).await.error, None, "{action}");
    }

    async fn refuses(&self, action: &str, input: Value) {
        let error = self.typed(action, &input).await.error.unwrap_or_else(|| panic!("{action} passed"));
        assert_eq!(error.code, "RefusedByChaos", "{error}");
    }

    async fn assert_sweeps(&self, made: &[Resource]) {
        let outcome = self.sweep().await;
        assert!(outcome.is_clean() && self.alive(made).await.is_empty(), "{outcome:?}");
    }
}

#[test]
fn an_acl_for_cloudfront_is_found_by_its_tag() {
    block_on(async {
        let (world, acl) = (World::new(&[]).await, kind("wafv2_web_acl"));
        let input = world.prepare(Who::Tool, acl, "edge", &mut Vec::new()).await;
        let made = world.create(Who::Tool, acl, &merged(input, &json!({"Scope": "CLOUDFRONT"}))).await.unwrap();
        let outcome = world.sweep_as(Whose::Expired(SystemTime::now()), false, |_| None).await;
        assert!(outcome.is_clean() && world.alive(&[made]).await.is_empty(), "{outcome:?}");
    });
}

#[test]
fn an_association_needs_the_protected_resource_to_be_ours_and_the_sweep_ends_none_of_anothers() {
    block_on(async {
        let (world, mut made) = (World::new(&[]).await, Vec::new());
        let (acl, pool) = (kind("wafv2_web_acl"), kind("cognito_user_pool"));
        let our_acl = world.make(Who::Tool, acl, "ours", &mut made).await;
        let our_pool = world.make(Who::Tool, pool, "ours", &mut made).await;
        let their_acl = world.make(Who::Others, acl, "theirs", &mut made).await;
        let their_pool = world.make(Who::Others, pool, "theirs", &mut made).await;
        let tie = |acl, pool| json!({"WebACLArn": arn(acl), "ResourceArn": arn(pool)});
        world.refuses("wafv2:AssociateWebACL", tie(&our_acl, &their_pool)).await;
        world.accepts("wafv2:AssociateWebACL", tie(&their_acl, &our_pool)).await;
        world.send(Who::Others, acl, "AssociateWebACL", &tie(&our_acl, &their_pool)).await.unwrap();
        world.refuses("wafv2:DisassociateWebACL", json!({"ResourceArn": arn(&their_pool)})).await;
        assert!(!world.sweep().await.is_clean());
        assert_eq!(world.alive(&made).await, [our_acl.key(), their_acl.key(), their_pool.key()]);
    });
}

#[test]
fn a_protected_pool_with_a_domain_and_a_plan_with_a_selection_are_swept() {
    block_on(async {
        let (world, mut made) = (World::new(&["backup:CreateBackupSelection"]).await, Vec::new());
        let pool = world.make(Who::Tool, kind("cognito_user_pool"), "app", &mut made).await;
        world
            .accepts("cognito-idp:UpdateUserPool", json!({"UserPoolId": pool.id(), "DeletionProtection": "ACTIVE"}))
            .await;
        world.accepts("cognito-idp:CreateUserPoolDomain", json!({"UserPoolId": pool.id(), "Domain": "app"})).await;
        let plan = world.make(Who::Tool, kind("backup_plan"), "app", &mut made).await;
        let role = world.make(Who::Tool, kind("iam_role"), "app", &mut made).await;
        let selection = json!({"SelectionName": "all", "IamRoleArn": arn(&role), "Resources": ["*"]});
        world
            .accepts("backup:CreateBackupSelection", json!({"BackupPlanId": plan.id(), "BackupSelection": selection}))
            .await;
        world.assert_sweeps(&made).await;
    });
}

#[test]
fn an_update_that_can_replace_tags_keeps_the_runs_and_cannot_forge_them() {
    block_on(async {
        let (world, mut made) = (World::new(&[]).await, Vec::new());
        let project = world.make(Who::Tool, kind("codebuild_project"), "app", &mut made).await;
        let tagged = |key: &str| json!({"name": "app", "tags": [{"key": key, "value": "blue"}]});
        world.refuses("codebuild:UpdateProject", tagged(chaos_core::cloud::RUN_TAG)).await;
        world.accepts("codebuild:UpdateProject", tagged("team")).await;
        world.accepts("codebuild:UpdateProject", json!({"name": "app", "description": "new"})).await;
        let mut expected = project.tags.clone();
        expected.insert("team".into(), "blue".into());
        assert_eq!(world.find(&project.handle).await.unwrap().tags, expected);
    });
}

#[test]
fn the_first_mail_api_adopts_nobodys_identity_and_no_mail_is_sent() {
    block_on(async {
        let world = World::new(&[]).await;
        let theirs = world.make(Who::Others, kind("sesv2_email_identity"), "theirs", &mut Vec::new()).await;
        for action in ["ses:VerifyDomainIdentity", "ses:VerifyDomainDkim"] {
            world.refuses(action, json!({"Domain": theirs.id()})).await;
        }
        world.refuses("ses:VerifyEmailIdentity", json!({"EmailAddress": "someone@example.com"})).await;
        world.refuses("sesv2:CreateEmailIdentity", json!({"EmailIdentity": "someone@example.com"})).await;
        world.accepts("ses:CreateConfigurationSet", json!({"ConfigurationSet": {"Name": "ours"}})).await;
        let set = world.find(&Handle::new("sesv2_configuration_set", "ours", "us-east-1")).await.unwrap();
        world.assert_sweeps(&[set]).await;
    });
}
