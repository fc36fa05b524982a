use chaos_aws_services::catalogue::Target;
use chaos_aws_services::services::{self, iam};
use chaos_aws_services::{ACCOUNT, path};
use serde_json::{Value, json};

use crate::account::Account;

const READ_ONLY: &str = "arn:aws:iam::aws:policy/ReadOnlyAccess";
const SSH_KEY: &str = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQ";

fn document(statement: Value) -> String {
    json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()
}

fn allowing(resource: &str) -> String {
    document(json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": resource}))
}

fn role(name: &str, principal: Value) -> Value {
    let trust = document(json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}));
    json!({"RoleName": name, "AssumeRolePolicyDocument": trust})
}

fn decoded(text: &Value) -> Value {
    let plain = percent_encoding::percent_decode_str(text.as_str().unwrap()).decode_utf8().unwrap();
    serde_json::from_str(&plain).unwrap()
}

/// Removes what the kind declares must go first, and then the resource.
fn sweep(account: &mut Account, kind: &str, id: &str) {
    let (kind, place) = (services::kind_named(kind).unwrap(), account.place.clone());
    let target = Target { kind, id, place: &place, description: &Value::Null };
    for clear in kind.delete.first {
        let page = account.of(kind, clear.list, target.input()).unwrap();
        (clear.inputs)(&target, &page).into_iter().for_each(|own| drop(account.of(kind, clear.remove, own).unwrap()));
    }
    account.of(kind, kind.delete.actions[0], target.input()).unwrap();
    assert_eq!(account.read(kind, id), None);
}

#[test]
fn names_are_unique_whatever_their_case_path_or_region() {
    let mut account = Account::new();
    let made = account.ok("iam:CreateUser", json!({"UserName": "Ada", "Path": "/staff/"}));
    assert_eq!(made["User"]["Arn"], format!("arn:aws:iam::{ACCOUNT}:user/staff/Ada"));
    account.place.region = "us-west-2".into();
    account.refuses("iam:CreateUser", json!({"UserName": "ada"}), "EntityAlreadyExists: User with name ada already");
    assert_eq!(account.ok("iam:GetUser", json!({"UserName": "ADA"})), made);
    assert_eq!(account.ok("iam:ListUsers", json!({"PathPrefix": "/other/"}))["Users"], json!([]));

    account.example("iam_policy", "app");
    account.refuses("iam:CreatePolicy", json!({"PolicyName": "App", "PolicyDocument": allowing("*")}), "EntityAlready");
    let without_path = json!({"PolicyArn": format!("arn:aws:iam::{ACCOUNT}:policy/app")});
    account.refuses("iam:GetPolicy", without_path, "NoSuchEntity");
}

#[test]
fn a_role_goes_only_after_its_profile_and_its_policies() {
    let mut account = Account::new();
    account.example("iam_role", "app");
    account.example("iam_role", "other");
    account.example("iam_instance_profile", "app");
    let held = json!({"InstanceProfileName": "app", "RoleName": "app"});
    let attached = json!({"RoleName": "app", "PolicyArn": READ_ONLY});
    let inline = json!({"RoleName": "app", "PolicyName": "own", "PolicyDocument": allowing("*")});
    let fill = |account: &mut Account| {
        account.ok("iam:AddRoleToInstanceProfile", held.clone());
        account.ok("iam:AttachRolePolicy", attached.clone());
        account.ok("iam:PutRolePolicy", inline.clone());
    };
    fill(&mut account);
    let second = json!({"InstanceProfileName": "app", "RoleName": "other"});
    account.refuses("iam:AddRoleToInstanceProfile", second, "LimitExceeded");
    account.refuses("iam:DeleteInstanceProfile", json!({"InstanceProfileName": "app"}), "DeleteConflict");
    for (step, action, input) in [
        ("remove roles", "iam:RemoveRoleFromInstanceProfile", held.clone()),
        ("detach all", "iam:DetachRolePolicy", attached.clone()),
        ("delete policies", "iam:DeleteRolePolicy", json!({"RoleName": "app", "PolicyName": "own"})),
    ] {
        let expected = format!("DeleteConflict: Cannot delete entity, must {step}");
        account.refuses("iam:DeleteRole", json!({"RoleName": "app"}), &expected);
        account.ok(action, input.clone());
        account.refuses(action, input, "NoSuchEntity");
    }
    fill(&mut account);
    sweep(&mut account, "iam_role", "app");
}

#[test]
fn a_trust_policy_names_what_exists_and_remembers_it_by_id() {
    let (mut account, arn) = (Account::new(), format!("arn:aws:iam::{ACCOUNT}:role/caller"));
    let trusting = role("app", json!({"AWS": [arn, "111122223333"]}));
    account.refuses("iam:CreateRole", trusting.clone(), "MalformedPolicyDocument: Invalid principal in policy");
    account.example("iam_role", "caller");
    let id = account.read(&iam::role::KIND, "caller").unwrap()["RoleId"].clone();
    account.ok("iam:CreateRole", trusting);
    let trusted = |account: &mut Account| {
        let policy = decoded(&account.read(&iam::role::KIND, "app").unwrap()["AssumeRolePolicyDocument"]);
        policy["Statement"][0]["Principal"]["AWS"].clone()
    };
    assert_eq!(trusted(&mut account), json!([arn, "arn:aws:iam::111122223333:root"]));
    account.ok("iam:DeleteRole", json!({"RoleName": "caller"}));
    account.example("iam_role", "caller");
    assert_eq!(trusted(&mut account)[0], id);
}

#[test]
fn documents_are_held_to_the_grammar_and_to_their_sizes() {
    let mut account = Account::new();
    account.example("iam_user", "ada");
    let put = |name: &str, text: &str| json!({"UserName": "ada", "PolicyName": name, "PolicyDocument": text});
    let valid = json!({"Effect": "Allow", "Action": "s3:*", "Resource": "*"});
    let with = |other: Value| document(path::merged(valid.clone(), &other));
    for (text, expected) in [
        ("{".to_string(), "Syntax errors"),
        ("[]".to_string(), "Syntax errors"),
        (with(json!({"Effect": "allow"})), "Syntax errors"),
        (with(json!({"NotAction": "s3:*"})), "Syntax errors"),
        (with(json!({"Condition": {"StringIs": {"aws:username": "ada"}}})), "Syntax errors"),
        (with(json!({"Resource": []})), "Policy statement must contain resources"),
        (with(json!({"Resource": "bucket"})), "Resource bucket must be in ARN format"),
        (with(json!({"Action": "GetObject"})), "Actions/Conditions must be prefaced"),
        (with(json!({"Principal": "*"})), "Policy document should not specify a principal"),
        (with(json!({"Sid": "a b"})), "Statement IDs (SID) must be alpha-numeric"),
    ] {
        account.refuses("iam:PutUserPolicy", put("own", &text), &format!("MalformedPolicyDocument: {expected}"));
    }
    account.refuses("iam:CreateRole", role("app", json!("*")), "MalformedPolicyDocument");

    let large = allowing(&format!("arn:aws:s3:::a+b %20/{}", "x".repeat(1_000)));
    account.ok("iam:PutUserPolicy", put("one", &large));
    account.ok("iam:PutUserPolicy", put("one", &large));
    account.refuses("iam:PutUserPolicy", put("two", &large), "LimitExceeded: Maximum policy size of 2048 bytes");
    let kept = account.ok("iam:GetUserPolicy", json!({"UserName": "ada", "PolicyName": "one"}));
    assert_eq!(decoded(&kept["PolicyDocument"]).to_string(), large);
}

#[test]
fn a_policy_has_five_versions_and_goes_only_with_one_and_no_user() {
    let mut account = Account::new();
    let (id, arn) = account.example("iam_policy", "app");
    let version = json!({"PolicyArn": arn, "PolicyDocument": allowing("*"), "SetAsDefault": true});
    (2..=5).for_each(|_| drop(account.ok("iam:CreatePolicyVersion", version.clone())));
    account.refuses("iam:CreatePolicyVersion", version.clone(), "LimitExceeded");
    account.refuses("iam:DeletePolicyVersion", json!({"PolicyArn": arn, "VersionId": "v5"}), "DeleteConflict");
    account.ok("iam:SetDefaultPolicyVersion", json!({"PolicyArn": arn, "VersionId": "v2"}));
    account.ok("iam:DeletePolicyVersion", json!({"PolicyArn": arn, "VersionId": "v5"}));
    assert_eq!(account.ok("iam:CreatePolicyVersion", version)["PolicyVersion"]["VersionId"], "v6");
    account.refuses("iam:DeletePolicy", json!({"PolicyArn": arn}), "DeleteConflict: This policy has more than one");

    account.ok("iam:CreateUser", json!({"UserName": "ada", "PermissionsBoundary": arn}));
    account.refuses("iam:DeletePolicy", json!({"PolicyArn": arn}), "DeleteConflict: Cannot delete a policy attached");
    account.ok("iam:DeleteUserPermissionsBoundary", json!({"UserName": "ada"}));
    account.ok("iam:AttachUserPolicy", json!({"UserName": "ada", "PolicyArn": arn}));
    assert_eq!(account.read(&iam::policy::KIND, &id).unwrap()["AttachmentCount"], 1);
    sweep(&mut account, "iam_policy", &id);
}

#[test]
fn aws_own_policies_exist_and_ten_fit_on_a_role() {
    let mut account = Account::new();
    account.example("iam_role", "app");
    let attach = |arn: &str| json!({"RoleName": "app", "PolicyArn": arn});
    let page = account.ok("iam:ListPolicies", json!({"PathPrefix": "/service-role/", "MaxItems": 11}));
    let arns = path::texts(&page, "Policies.Arn");
    arns[..10].iter().for_each(|arn| drop(account.ok("iam:AttachRolePolicy", attach(arn))));
    account.ok("iam:AttachRolePolicy", attach(&arns[0]));
    account.refuses(
        "iam:AttachRolePolicy",
        attach(&arns[10]),
        "LimitExceeded: Cannot exceed quota for PoliciesPerRole",
    );
    let wrong_path = "arn:aws:iam::aws:policy/AWSLambdaBasicExecutionRole";
    account.refuses("iam:AttachRolePolicy", attach(wrong_path), "NoSuchEntity");
    account.refuses("iam:AttachRolePolicy", attach("ReadOnlyAccess-by-its-name"), "InvalidInput");
    assert_eq!(account.ok("iam:ListPolicies", json!({"Scope": "Local"}))["Policies"], json!([]));
    let admin = json!({"PolicyArn": "arn:aws:iam::aws:policy/AdministratorAccess", "VersionId": "v1"});
    let document = decoded(&account.ok("iam:GetPolicyVersion", admin)["PolicyVersion"]["Document"]);
    assert_eq!(path::texts(&document, "Statement.Action"), ["*"]);
}

#[test]
fn a_user_keeps_its_groups_and_credentials_through_a_rename_and_they_stop_its_deletion() {
    let (mut account, ada) = (Account::new(), json!({"UserName": "ada"}));
    account.example("iam_user", "ada");
    account.example("iam_group", "staff");
    let keys = [(); 2].map(|()| account.ok("iam:CreateAccessKey", ada.clone())["AccessKey"]["AccessKeyId"].clone());
    assert_ne!(keys[0], keys[1]);
    account.refuses("iam:CreateAccessKey", ada.clone(), "LimitExceeded");
    account.refuses("iam:DeleteUser", ada, "DeleteConflict: Cannot delete entity, must delete access keys");
    let upload = |body: String| json!({"UserName": "ada", "SSHPublicKeyBody": body});
    account.refuses("iam:UploadSSHPublicKey", upload(format!("{SSH_KEY}AA")), "InvalidPublicKey");
    account.ok("iam:UploadSSHPublicKey", upload(format!("{SSH_KEY:A<380} ada@example.com")));
    account.refuses("iam:UploadSSHPublicKey", upload(format!("{SSH_KEY:A<380}")), "DuplicateSSHPublicKey");
    account.ok("iam:CreateLoginProfile", json!({"UserName": "ada", "Password": "Three-sorts"}));
    account.ok("iam:AddUserToGroup", json!({"UserName": "ada", "GroupName": "staff"}));

    account.ok("iam:UpdateUser", json!({"UserName": "ada", "NewUserName": "grace", "NewPath": "/navy/"}));
    let members = account.ok("iam:GetGroup", json!({"GroupName": "staff"}));
    assert_eq!(path::texts(&members, "Users.Arn"), [format!("arn:aws:iam::{ACCOUNT}:user/navy/grace")]);
    account.refuses("iam:DeleteGroup", json!({"GroupName": "staff"}), "DeleteConflict");
    sweep(&mut account, "iam_user", "grace");
    account.ok("iam:DeleteGroup", json!({"GroupName": "staff"}));
}

#[test]
fn the_account_has_one_alias_and_a_password_policy_that_binds_users() {
    let mut account = Account::new();
    account.example("iam_user", "ada");
    account.ok("iam:CreateAccountAlias", json!({"AccountAlias": "old"}));
    account.ok("iam:CreateAccountAlias", json!({"AccountAlias": "new"}));
    assert_eq!(account.ok("iam:ListAccountAliases", json!({}))["AccountAliases"], json!(["new"]));
    account.refuses("iam:DeleteAccountAlias", json!({"AccountAlias": "old"}), "NoSuchEntity");

    let login = json!({"UserName": "ada", "Password": "Three-sorts"});
    account.ok("iam:UpdateAccountPasswordPolicy", json!({"RequireNumbers": true}));
    account.refuses("iam:CreateLoginProfile", login.clone(), "PasswordPolicyViolation");
    account.ok("iam:DeleteAccountPasswordPolicy", json!({}));
    account.refuses("iam:GetAccountPasswordPolicy", json!({}), "NoSuchEntity");
    account.ok("iam:CreateLoginProfile", login.clone());
    account.refuses("iam:CreateLoginProfile", login, "EntityAlreadyExists");
}

#[test]
fn a_service_linked_role_is_protected_and_is_deleted_by_a_task() {
    let mut account = Account::new();
    let (create, role) = (json!({"AWSServiceName": "ecs.amazonaws.com"}), json!({"RoleName": "AWSServiceRoleForECS"}));
    account.ok("iam:CreateServiceLinkedRole", create.clone());
    account.refuses("iam:DeleteRole", role.clone(), "UnmodifiableEntity");
    let task = account.ok("iam:DeleteServiceLinkedRole", role.clone());
    assert_eq!(account.ok("iam:GetServiceLinkedRoleDeletionStatus", task.clone())["Status"], "IN_PROGRESS");
    account.refuses("iam:CreateServiceLinkedRole", create, "InvalidInput: Service role name AWSServiceRoleForECS has");
    account.wait("1m");
    assert_eq!(account.ok("iam:GetServiceLinkedRoleDeletionStatus", task)["Status"], "SUCCEEDED");
    account.refuses("iam:GetRole", role, "NoSuchEntity");
}

#[test]
fn identity_providers_are_one_per_url_and_need_real_metadata() {
    let mut account = Account::new();
    let (id, arn) = account.example("iam_openid_connect_provider", "ci");
    account.refuses("iam:CreateOpenIDConnectProvider", json!({"Url": "https://ci.example.com"}), "EntityAlreadyExists");
    account.refuses("iam:CreateOpenIDConnectProvider", json!({"Url": "http://b.example.com"}), "ValidationError");
    let client = json!({"OpenIDConnectProviderArn": arn, "ClientID": "sts"});
    (0..2).for_each(|_| drop(account.ok("iam:AddClientIDToOpenIDConnectProvider", client.clone())));
    let shown = account.read(&iam::oidc_provider::KIND, &id).unwrap();
    assert_eq!((&shown["Url"], &shown["ClientIDList"]), (&json!("ci.example.com"), &json!(["sts"])));
    let not_xml = json!({"Name": "staff", "SAMLMetadataDocument": "x".repeat(1_000)});
    account.refuses("iam:CreateSAMLProvider", not_xml, "InvalidInput");
}

#[test]
fn trusting_outsiders_renaming_and_shared_roles_are_dangers() {
    let place = Account::new().place;
    let is_danger = |action: &str, input: Value| {
        iam::SERVICE.dangers.iter().any(|danger| danger.action == action && (danger.when)(&input, &place))
    };
    assert!(is_danger("CreateRole", role("app", json!({"AWS": "111122223333"}))));
    assert!(!is_danger("CreateRole", role("app", json!({"AWS": ACCOUNT, "Service": "ec2.amazonaws.com"}))));
    assert!(is_danger("UpdateUser", json!({"UserName": "ada", "NewUserName": "grace"})));
    assert!(!is_danger("UpdateUser", json!({"UserName": "ada", "NewUserName": "ada", "NewPath": "/staff/"})));
    assert!(is_danger("CreateServiceLinkedRole", json!({"AWSServiceName": "ecs.amazonaws.com"})));
}

#[test]
fn other_services_refuse_a_policy_that_names_a_missing_role() {
    let mut account = Account::new();
    let (repository, _) = account.example("ecr_repository", "app");
    let principal = json!({"AWS": format!("arn:aws:iam::{ACCOUNT}:role/puller")});
    let policy = document(json!({"Effect": "Allow", "Action": "ecr:BatchGetImage", "Principal": principal}));
    let put = json!({"repositoryName": repository, "policyText": policy});
    account.refuses("ecr:SetRepositoryPolicy", put.clone(), "InvalidParameterException");
    account.example("iam_role", "puller");
    account.ok("ecr:SetRepositoryPolicy", put);
}
