use chaos_aws_services::path::{merged, text, texts};
use chaos_aws_services::services::rds::{cluster, instance, snapshot};
use serde_json::{Value, json};

use crate::account::Account;

fn account() -> Account {
    let mut account = Account::new();
    account.example("db_subnet_group", "data");
    account
}

fn database(more: Value) -> Value {
    let usual = json!({
        "DBInstanceIdentifier": "app", "Engine": "mysql", "DBInstanceClass": "db.t3.micro", "AllocatedStorage": 20,
        "MasterUsername": "app", "MasterUserPassword": "long-enough", "DBSubnetGroupName": "data",
    });
    merged(usual, &more)
}

fn app(more: Value) -> Value {
    merged(json!({"DBInstanceIdentifier": "app"}), &more)
}

fn start(account: &mut Account, input: Value) -> Value {
    account.ok("rds:CreateDBInstance", input);
    account.wait("15m");
    account.read(&instance::KIND, "app").unwrap()
}

pub fn interfaces(account: &mut Account) -> Vec<String> {
    texts(&account.ec2("DescribeNetworkInterfaces", json!({})).unwrap(), "networkInterfaceSet.subnetId")
}

#[test]
fn an_instance_holds_its_subnets_and_groups_until_its_delete_has_ended() {
    let mut account = account();
    let shown = start(&mut account, database(json!({"DBInstanceIdentifier": "App", "MultiAZ": true})));
    assert_eq!((&shown["DBInstanceStatus"], &shown["Endpoint"]["Port"]), (&json!("available"), &json!(3306)));
    assert!(
        text(&shown, "CertificateDetails.ValidTill") > text(&shown, "InstanceCreateTime"),
        "the provider needs one"
    );
    account.refuses("rds:CreateDBInstance", database(json!({})), "DBInstanceAlreadyExists");
    let held = interfaces(&mut account);
    assert_eq!(held.len(), 2);

    account.ok("rds:DeleteDBInstance", app(json!({"SkipFinalSnapshot": true})));
    account.wait("1m");
    assert_eq!(account.ec2("DeleteSubnet", json!({"SubnetId": held[0]})).unwrap_err().code, "DependencyViolation");
    account.refuses("rds:DeleteDBSubnetGroup", json!({"DBSubnetGroupName": "data"}), "InvalidDBSubnetGroupStateFault");
    account.wait("5m");
    account.ec2("DeleteSubnet", json!({"SubnetId": held[0]})).unwrap();
    account.ok("rds:DeleteDBSubnetGroup", json!({"DBSubnetGroupName": "data"}));
}

#[test]
fn a_create_that_aws_would_refuse_leaves_nothing() {
    let mut account = account();
    for (more, expected) in [
        (json!({"DBInstanceIdentifier": "my_db"}), "InvalidParameterValue: The parameter DBInstanceIdentifier"),
        (json!({"MasterUserPassword": "has@a-sign"}), "InvalidParameterValue: The parameter MasterUserPassword"),
        (json!({"Engine": "postgres", "MasterUsername": "admin"}), "InvalidParameterValue: MasterUsername admin"),
        (json!({"EngineVersion": "latest"}), "InvalidParameterCombination: Cannot find version"),
        (json!({"DBParameterGroupName": "default.mysql5.7"}), "InvalidParameterCombination: The parameter group"),
        (json!({"StorageType": "gp3", "Iops": 3000}), "InvalidParameterCombination: You can't specify IOPS"),
        (json!({"EnableCloudwatchLogsExports": ["postgresql"]}), "InvalidParameterCombination: You cannot use the log"),
        (json!({"MonitoringInterval": 60}), "InvalidParameterCombination: A MonitoringRoleARN"),
        (json!({"PubliclyAccessible": true}), "InvalidVPCNetworkStateFault"),
        (json!({"DBSubnetGroupName": "other"}), "DBSubnetGroupNotFoundFault"),
    ] {
        account.refuses("rds:CreateDBInstance", database(more), expected);
    }
    assert_eq!(interfaces(&mut account), [""; 0]);
    let subnet = texts(&account.ok("rds:DescribeDBSubnetGroups", json!({})), "DBSubnetGroups.Subnets.SubnetIdentifier")
        .remove(0);
    let narrow = json!({"DBSubnetGroupName": "narrow", "DBSubnetGroupDescription": "one zone", "SubnetIds": [subnet]});
    account.refuses("rds:CreateDBSubnetGroup", narrow, "DBSubnetGroupDoesNotCoverEnoughAZs");
}

#[test]
fn a_final_snapshot_stays_and_blocks_its_option_group_and_the_next_delete() {
    let mut account = account();
    account.example("db_option_group", "audit");
    start(&mut account, database(json!({"OptionGroupName": "audit", "DeletionProtection": true})));
    let delete = app(json!({"FinalDBSnapshotIdentifier": "last"}));
    account.refuses("rds:DeleteDBInstance", delete.clone(), "InvalidParameterCombination: Cannot delete protected");
    account.ok("rds:ModifyDBInstance", app(json!({"DeletionProtection": false})));
    account.refuses("rds:DeleteDBInstance", app(json!({})), "InvalidParameterCombination: FinalDBSnapshotIdentifier");
    account.ok("rds:DeleteDBInstance", delete.clone());
    account.wait("10m");
    assert_eq!(account.read(&snapshot::KIND, "last").unwrap()["Status"], "available");
    account.refuses("rds:DeleteOptionGroup", json!({"OptionGroupName": "audit"}), "InvalidOptionGroupStateFault");
    start(&mut account, database(json!({})));
    account.refuses("rds:DeleteDBInstance", delete, "DBSnapshotAlreadyExists");
}

#[test]
fn a_new_class_or_version_is_pending_unless_it_is_applied_immediately() {
    let mut account = account();
    start(&mut account, database(json!({})));
    account.refuses(
        "rds:ModifyDBInstance",
        app(json!({"EngineVersion": "8.4"})),
        "InvalidParameterCombination: The AllowMajor",
    );
    let change =
        app(json!({"DBInstanceClass": "db.t3.small", "EngineVersion": "8.4", "AllowMajorVersionUpgrade": true}));
    let shown = account.ok("rds:ModifyDBInstance", change)["DBInstance"].take();
    assert_eq!(shown["DBInstanceClass"], "db.t3.micro");
    assert_eq!(shown["PendingModifiedValues"], json!({"DBInstanceClass": "db.t3.small", "EngineVersion": "8.4.6"}));
    let now = app(json!({"ApplyImmediately": true}));
    account.refuses("rds:ModifyDBInstance", now.clone(), "InvalidDBInstanceState");
    account.wait("1m");
    let shown = account.ok("rds:ModifyDBInstance", now)["DBInstance"].take();
    assert_eq!(shown["DBInstanceClass"], "db.t3.small");
    assert_eq!(texts(&shown, "DBParameterGroups.DBParameterGroupName"), ["default.mysql8.4"]);
}

#[test]
fn the_managed_secret_goes_with_its_database_and_the_log_group_stays() {
    let mut account = account();
    let more = json!({"MasterUserPassword": null, "ManageMasterUserPassword": true, "EnableCloudwatchLogsExports": ["error", "audit"]});
    let secret = json!({"SecretId": text(&start(&mut account, database(more)), "MasterUserSecret.SecretArn")});
    let value = text(&account.ok("secretsmanager:GetSecretValue", secret.clone()), "SecretString").unwrap();
    assert_eq!(serde_json::from_str::<Value>(&value).unwrap()["username"], "app");
    account.ok("rds:DeleteDBInstance", app(json!({"SkipFinalSnapshot": true})));
    account.wait("10m");
    account.refuses("secretsmanager:DescribeSecret", secret, "ResourceNotFoundException");
    let groups = account.ok("logs:DescribeLogGroups", json!({}));
    assert_eq!(texts(&groups, "logGroups.logGroupName"), ["/aws/rds/instance/app/error"]);
}

#[test]
fn a_replica_needs_backups_and_is_promoted_when_its_source_goes() {
    let mut account = account();
    start(&mut account, database(json!({"BackupRetentionPeriod": 0})));
    let replica = json!({"DBInstanceIdentifier": "copy", "SourceDBInstanceIdentifier": "app"});
    account.refuses("rds:CreateDBInstanceReadReplica", replica.clone(), "InvalidDBInstanceState: Automated backups");
    account.ok("rds:ModifyDBInstance", app(json!({"BackupRetentionPeriod": 1, "ApplyImmediately": true})));
    account.wait("1m");
    let shown = account.ok("rds:CreateDBInstanceReadReplica", replica);
    assert_eq!(shown["DBInstance"]["ReadReplicaSourceDBInstanceIdentifier"], "app");
    account.ok("rds:DeleteDBInstance", app(json!({"SkipFinalSnapshot": true})));
    account.wait("10m");
    assert_eq!(account.read(&instance::KIND, "copy").unwrap()["ReadReplicaSourceDBInstanceIdentifier"], Value::Null);
}

#[test]
fn a_cluster_goes_only_after_its_instances() {
    let mut account = Account::new();
    account.example("rds_cluster", "ledger");
    let member =
        |class| app(json!({"DBClusterIdentifier": "ledger", "Engine": "aurora-postgresql", "DBInstanceClass": class}));
    account.refuses("rds:CreateDBInstance", member("db.serverless"), "InvalidDBClusterStateFault");
    assert_eq!(start(&mut account, member("db.r6g.large"))["Endpoint"]["Port"], 5432);
    assert_eq!(account.read(&cluster::KIND, "ledger").unwrap()["DBClusterMembers"][0]["IsClusterWriter"], true);
    let delete = json!({"DBClusterIdentifier": "ledger", "SkipFinalSnapshot": true});
    account.refuses("rds:DeleteDBCluster", delete.clone(), "InvalidDBClusterStateFault: Cluster cannot be deleted");
    account.ok("rds:DeleteDBInstance", app(json!({})));
    account.ok("rds:DeleteDBCluster", delete);
    account.wait("3m");
    assert_eq!(account.read(&cluster::KIND, "ledger").unwrap()["Status"], "deleting");
    account.wait("4m");
    assert_eq!((account.read(&cluster::KIND, "ledger"), interfaces(&mut account).len()), (None, 0));
}

#[test]
fn a_static_parameter_cannot_be_applied_immediately() {
    let mut account = Account::new();
    account.example("db_parameter_group", "tuned");
    let set = |method| {
        let parameter = json!({"ParameterName": "max_connections", "ParameterValue": "200", "ApplyMethod": method});
        json!({"DBParameterGroupName": "tuned", "Parameters": [parameter]})
    };
    account.refuses("rds:ModifyDBParameterGroup", set("immediate"), "InvalidParameterCombination");
    account.ok("rds:ModifyDBParameterGroup", set("pending-reboot"));
    let shown = account.ok("rds:DescribeDBParameters", json!({"DBParameterGroupName": "tuned", "Source": "user"}));
    assert_eq!(texts(&shown, "Parameters.ParameterValue"), ["200"]);
}

#[test]
fn each_engines_version_has_its_family() {
    let mut account = Account::new();
    for (engine, version, family) in [
        ("postgres", "9.6.20", "postgres9.6"),
        ("postgres", "15", "postgres15"),
        ("mariadb", "10.11", "mariadb10.11"),
        ("aurora-mysql", "8.0.mysql_aurora.3.10.0", "aurora-mysql8.0"),
        ("oracle-ee", "19", "oracle-ee-19"),
        ("sqlserver-ex", "15.00", "sqlserver-ex-15.0"),
    ] {
        let input = json!({"Engine": engine, "EngineVersion": version, "DefaultOnly": true});
        assert_eq!(
            texts(&account.ok("rds:DescribeDBEngineVersions", input), "DBEngineVersions.DBParameterGroupFamily"),
            [family]
        );
    }
}
